/* A shim between dtypeproof and your library.
 *
 *     cc -shared -fPIC shim.c -o libshim.so
 *     dtypeproof check ./libshim.so
 *
 * The two `my_` functions stand in for your library: call your own in their place. Then add the
 * other functions of dtypeproof.h that your library has, and delete those that it has not.
 */
#include "dtypeproof.h"

const char dtp_library[] = "my library";

static size_t my_mask_bytes(size_t count) { return count / 8 + (count % 8 != 0); }

static void my_mask_pack(const int64_t *values, size_t count, uint8_t *mask) {
    memset(mask, 0, my_mask_bytes(count));
    for (size_t i = 0; i < count; i++)
        if (values[i]) mask[i / 8] |= (uint8_t)(1u << i % 8);
}

dtp_status dtp_nbytes(const dtp_dtype *dtype, size_t count, size_t *out) {
    if (!dtp_is(dtype, "bool1")) return DTP_UNSUPPORTED;
    *out = my_mask_bytes(count);
    return DTP_OK;
}

dtp_status dtp_pack(const dtp_dtype *dtype, const int64_t *values, size_t count, uint8_t *out) {
    if (!dtp_is(dtype, "bool1")) return DTP_UNSUPPORTED;
    my_mask_pack(values, count, out);
    return DTP_OK;
}
