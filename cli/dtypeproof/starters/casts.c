/* A shim for casts between dtypes. The `my_` functions stand in for your library. */
#include "dtypeproof.h"

const char dtp_library[] = "my library";

static void my_to_bfloat16(const uint32_t *floats, size_t count, uint16_t *out) {
    for (size_t i = 0; i < count; i++) {
        bool is_nan = (floats[i] & 0x7FFFFFFF) > 0x7F800000;
        uint32_t is_odd = floats[i] >> 16 & 1;
        out[i] = (uint16_t)(is_nan ? 0x7FC0 : (floats[i] + 0x7FFF + is_odd) >> 16);
    }
}

static void my_from_bfloat16(const uint16_t *codes, size_t count, uint32_t *out) {
    for (size_t i = 0; i < count; i++) out[i] = (uint32_t)codes[i] << 16;
}

/* `codes` and `out` are arrays of bit patterns, so those of float32 are arrays of float too. */
dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                    size_t count, void *out) {
    if (dtp_is(source, "float32") && dtp_is(target, "bfloat16"))
        my_to_bfloat16((const uint32_t *)codes, count, (uint16_t *)out); /* REPLACE with yours */
    else if (dtp_is(source, "bfloat16") && dtp_is(target, "float32"))
        my_from_bfloat16((const uint16_t *)codes, count, (uint32_t *)out); /* REPLACE with yours */
    else
        return DTP_UNSUPPORTED;
    return DTP_OK;
}
