"""A C shim is told `real_dtype` and the tensor's scale through variables that it defines."""

SHIM = r"""
#include <math.h>
#include <string.h>

#include "dtypeproof.h"

const char *dtp_ggml_decode_real_dtype;
float dtp_block_encode_tensor_scale;

dtp_status dtp_ggml_decode(const dtp_dtype *dtype, const uint8_t *data, size_t data_size,
                           size_t count, float *out) {
    if (!dtp_is(dtype, "ggml_q8_0") || strcmp(dtp_ggml_decode_real_dtype, "bfloat16"))
        return DTP_UNSUPPORTED;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *block = data + i / 32 * 34;
        int half = block[0] | block[1] << 8, field = half >> 10 & 31, mantissa = half & 1023;
        float d = ldexpf(field ? 1024 + mantissa : mantissa, (field ? field : 1) - 25);
        float value = (half >> 15 ? -d : d) * (int8_t)block[2 + i % 32];
        uint32_t bits;
        memcpy(&bits, &value, 4);
        bits = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
        memcpy(&out[i], &bits, 4);
    }
    return DTP_OK;
}

/* The index of the nearest of a small float's first `count` values, with ties to even. */
static uint8_t nearest(double number, int mantissa_bits, int least_exponent, int count) {
    int exponent = number < ldexp(1, least_exponent) ? least_exponent : ilogb(number);
    double steps = rint(ldexp(number, mantissa_bits - exponent));
    return (uint8_t)fmin(((exponent - least_exponent) << mantissa_bits) + steps, count - 1);
}

dtp_status dtp_block_encode(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                            void *out_codes, void *out_scales, float *out_tensor_scale) {
    double given = dtp_block_encode_tensor_scale;
    if (!dtp_is(dtype, "nvfp4") || columns % 16 || given == 0) return DTP_UNSUPPORTED;
    for (size_t block = 0; block < rows * columns / 16; block++) {
        const float *x = reals + 16 * block;
        double amax = 0;
        for (int i = 0; i < 16; i++) amax = fmax(amax, fabs(x[i]));
        uint8_t code = ((uint8_t *)out_scales)[block] = nearest(amax / 6 / given, 3, -6, 127);
        double scale = given * (code < 8 ? ldexp(code, -9) : ldexp(8 + code % 8, code / 8 - 10));
        for (int i = 0; i < 16; i++)
            ((uint8_t *)out_codes)[16 * block + i] =
                scale ? nearest(fabs(x[i]) / scale, 1, 0, 8) | (x[i] < 0) << 3 : 0;
    }
    *out_tensor_scale = dtp_block_encode_tensor_scale;
    return DTP_OK;
}
"""
EXACT = ["half/decode/ggml_q8_0/bfloat16", "given-scale/cublas"]


def test_a_loaded_shim_gets_both(cc, check, write):
    library = cc("half.so", write("half.c", SHIM))
    decoded = check(library, EXACT[0], "standard")
    encoded = check(library, [EXACT[1], "given-scale/encode/nvfp4/float32"], "cublas")
    assert {result.verdict for result in (decoded | encoded).values()} == {"passed"}


def test_the_self_test_sets_both(self_test, write):
    source = write("half.c", SHIM)
    for pattern, profile in zip(EXACT, ("standard", "cublas"), strict=True):
        done = self_test(pattern, source, profile=profile)
        assert "1 passed, 0 failed, 0 unsupported" in done.stdout
