/* A shim for a decoder of ggml's block types. The `my_` functions stand in for your library.
 * If that has an encoder too, add dtp_ggml_encode, which dtypeproof.h declares. */
#include <math.h>

#include "dtypeproof.h"

const char dtp_library[] = "my library";

enum { MY_TYPE_Q8_0 = 8 };

static float my_float16(const uint8_t *bytes) {
    int field = bytes[1] >> 2 & 31, mantissa = (bytes[1] & 3) << 8 | bytes[0];
    float size = field ? ldexpf((float)(1024 + mantissa), field - 25) : ldexpf((float)mantissa, -24);
    if (field == 31) size = mantissa ? NAN : INFINITY;
    return bytes[1] >> 7 ? -size : size;
}

static bool my_dequantize(int type, const uint8_t *data, float *out, size_t count) {
    if (type != MY_TYPE_Q8_0) return false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *block = data + i / 32 * 34;
        out[i] = my_float16(block) * (int8_t)block[2 + i % 32];
    }
    return true;
}

/* The `count` numbers that these whole blocks stand for. */
dtp_status dtp_ggml_decode(const dtp_dtype *dtype, const uint8_t *data, size_t data_size,
                           size_t count, float *out) {
    (void)data_size;
    int type = dtp_ggml_type(dtype); /* as in ggml's `enum ggml_type`, and in a GGUF file */
    bool has_type = my_dequantize(type, data, out, count); /* REPLACE with yours */
    return has_type ? DTP_OK : DTP_UNSUPPORTED;
}
