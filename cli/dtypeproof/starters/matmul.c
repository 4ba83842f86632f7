/* A shim for a matmul with quantised weights. `my_dot` stands in for your kernel. Return
 * DTP_UNSUPPORTED for any dtype, shape, size of group or zero point that it does not take. */
#include "dtypeproof.h"

const char dtp_library[] = "my library";

static float my_dot(const float *reals, const int64_t *values, const float *scales,
                    const int64_t *zero_points, size_t groups, size_t size) {
    float sum = 0;
    for (size_t group = 0; group < groups; group++)
        for (size_t k = group * size; k < (group + 1) * size; k++)
            sum += reals[k] * ((float)(values[k] - zero_points[group]) * scales[group]);
    return sum;
}

/* `reals` is [rows, columns], and `out` is [rows, outputs]. `values` is [outputs, columns], one
 * code to an item: pack them as your kernel wants them. The scales and the zero points are
 * [outputs, groups]. A group has `block_size` weights, or the whole row if that is 0. */
dtp_status dtp_quantized_matmul(const dtp_dtype *dtype, const float *reals, size_t rows,
                                size_t columns, const int64_t *values, size_t outputs,
                                const float *scales, size_t groups, const int64_t *zero_points,
                                size_t block_size, float *out) {
    bool has_size = block_size == 32 || block_size == 64 || block_size == 128;
    if (!dtp_is(dtype, "uint4") || !has_size || columns % block_size) return DTP_UNSUPPORTED;
    for (size_t m = 0; m < rows; m++)
        for (size_t n = 0; n < outputs; n++)
            out[m * outputs + n] = my_dot(/* REPLACE with yours, or these loops with one call */
                reals + m * columns, values + n * columns, scales + n * groups,
                zero_points + n * groups, groups, block_size);
    return DTP_OK;
}
