/* A shim between dtypeproof and your group quantiser.
 *
 *     cc -shared -fPIC groups.c -o libgroups.so
 *     dtypeproof check ./libgroups.so
 *
 * The two `my_` functions stand in for your library: call your own in their place. A number comes
 * back as value * scale + offset, so a zero point is an offset of -zero point * scale.
 */
#include "dtypeproof.h"

const char dtp_library[] = "my library";

static void my_quantize(const float *x, size_t size, int64_t *values, float *scale, float *offset) {
    float least = x[0], greatest = x[0];
    for (size_t i = 1; i < size; i++) {
        if (x[i] < least) least = x[i];
        if (x[i] > greatest) greatest = x[i];
    }
    *scale = (greatest - least) / 15;
    *offset = least;
    for (size_t i = 0; i < size; i++)
        values[i] = *scale > 0 ? (int64_t)((x[i] - least) / *scale + 0.5f) : 0;
}

static void my_dequantize(const int64_t *values, size_t size, float scale, float offset, float *x) {
    for (size_t i = 0; i < size; i++) x[i] = (float)values[i] * scale + offset;
}

/* It has uint4, in whole groups along a row. */
static bool is_supported(const dtp_dtype *dtype, size_t columns, const size_t *group_shape) {
    return dtp_is(dtype, "uint4") && group_shape[0] == 1 && columns % group_shape[1] == 0;
}

dtp_status dtp_group_encode(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                            const size_t *group_shape, size_t rank, int64_t *out_values,
                            float *out_scales, float *out_offsets) {
    if (rank != 2 || !is_supported(dtype, columns, group_shape)) return DTP_UNSUPPORTED;
    size_t size = group_shape[1];
    for (size_t g = 0; g < rows * columns / size; g++) /* REPLACE the next line with yours */
        my_quantize(reals + g * size, size, out_values + g * size, out_scales + g, out_offsets + g);
    return DTP_OK;
}

dtp_status dtp_group_decode(const dtp_dtype *dtype, const int64_t *values, size_t rows,
                            size_t columns, const float *scales, size_t groups_down,
                            size_t groups_across, const float *offsets, const size_t *group_shape,
                            size_t rank, float *out) {
    if (rank != 2 || !is_supported(dtype, columns, group_shape)) return DTP_UNSUPPORTED;
    (void)rows;
    size_t size = group_shape[1];
    for (size_t g = 0; g < groups_down * groups_across; g++) /* REPLACE the next line with yours */
        my_dequantize(values + g * size, size, scales[g], offsets[g], out + g * size);
    return DTP_OK;
}
