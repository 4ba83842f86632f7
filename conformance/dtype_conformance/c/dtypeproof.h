/* dtypeproof's interface for C99 and C++, version 1. SPDX-License-Identifier: MIT
 *
 * A shim defines only the functions that its library has. What is declared here never changes:
 * a later release adds functions and options, and a compiled shim goes on working.
 *
 * Every buffer has exactly the size that the call needs, and is aligned to its item only.
 * Whatever is named `out` starts dirty, and must be written in full.
 */
#ifndef DTYPEPROOF_H
#define DTYPEPROOF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef int dtp_status;
enum {
    DTP_OK = 0,
    DTP_REFUSED = 1,    /* the library rejects these arguments; exit(1) says the same */
    DTP_UNSUPPORTED = 2 /* the library does not have this dtype, so nothing is judged */
};

enum { DTP_BOOL, DTP_INT, DTP_UINT, DTP_FLOAT, DTP_SYM, DTP_ASYM, DTP_SYM_INT32 };
enum { DTP_BLOCK = 7 };

typedef struct {
    const char *name; /* "bool1", "int4", "sym3", "bfloat16", or a name from your spec file */
    int kind;         /* DTP_BOOL and so on */
    int bits;         /* 1 for "bool1", 8 for "bool", and one element's for a block format */
} dtp_dtype;

static inline bool dtp_is(const dtp_dtype *dtype, const char *name) {
    return strcmp(dtype->name, name) == 0;
}

/* The dtype that has this number in ggml's `enum ggml_type`, and so in a GGUF file, or NULL. */
static inline const char *dtp_ggml_name(int type) {
    static const char *const names[] = {
        /*  0 */ "float32", "float16", "ggml_q4_0", "ggml_q4_1", NULL,
        /*  5 */ NULL, "ggml_q5_0", "ggml_q5_1", "ggml_q8_0", "ggml_q8_1",
        /* 10 */ "ggml_q2_k", "ggml_q3_k", "ggml_q4_k", "ggml_q5_k", "ggml_q6_k",
        /* 15 */ "ggml_q8_k", "ggml_iq2_xxs", "ggml_iq2_xs", "ggml_iq3_xxs", "ggml_iq1_s",
        /* 20 */ "ggml_iq4_nl", "ggml_iq3_s", "ggml_iq2_s", "ggml_iq4_xs", "int8",
        /* 25 */ "int16", "int32", "int64", "float64", "ggml_iq1_m",
        /* 30 */ "bfloat16", NULL, NULL, NULL, "ggml_tq1_0",
        /* 35 */ "ggml_tq2_0", NULL, NULL, NULL, "ggml_mxfp4",
        /* 40 */ "ggml_nvfp4", "ggml_q1_0", "ggml_q2_0",
    };
    return type >= 0 && type < (int)(sizeof names / sizeof *names) ? names[type] : NULL;
}

/* The dtype's number in ggml, such as 12 for "ggml_q4_k", or -1 if this header knows of none. */
static inline int dtp_ggml_type(const dtp_dtype *dtype) {
    for (int type = 0; type < 256; type++)
        if (dtp_ggml_name(type) && dtp_is(dtype, dtp_ggml_name(type))) return type;
    return -1;
}

/* Define these if you wish: the library's name and version, and the profile to check it against. */
extern const char dtp_library[];
extern const char dtp_profile[];

/* Options. Defining one says that the function understands it, and it is set before each call.
 * A function is never asked for what only an option that you left undefined could express. */
extern size_t dtp_unpack_offset;    /* in bits */
extern size_t dtp_pack_into_offset; /* in bits */
extern bool dtp_bool_get_transposed;
extern const char *dtp_cast_rounding;   /* "nearest-even", "nearest-away", "toward-zero", ... */
extern const char *dtp_cast_overflow;   /* "nonsaturate", "saturate", "saturate-finite" */
extern const char *dtp_cast_subnormals; /* "keep", "flush", "flush-inputs", "flush-results" */
extern const char *dtp_cast_profile;
extern int64_t dtp_choose_quantization_value_bits; /* 0 is the dtype's own width */
extern int64_t dtp_quantize_value_bits;
extern int64_t dtp_requantize_value_bits;
extern int64_t dtp_convert_tensor_value_bits;
extern const char *dtp_quantize_tensor_real_dtype; /* "float32", "float16", "bfloat16" */
extern const char *dtp_dequantize_tensor_real_dtype;
extern const char *dtp_group_encode_real_dtype;
extern const char *dtp_group_decode_real_dtype;
extern const char *dtp_quantize_tensor_scale_dtype; /* "real", or "float8_e8m0fnu" as floats */
extern const char *dtp_dequantize_tensor_scale_dtype;
extern const char *dtp_bnb_dequantize_real_dtype; /* these two are as for quantize_tensor */
extern const char *dtp_bnb_dequantize_nested_real_dtype;
extern const char *dtp_requantized_matmul_requantization; /* "any", "float32", "twice", ... */
extern const char *dtp_rescale_requantization;
extern const char *dtp_cast_view_rounding; /* these three are as for a cast */
extern const char *dtp_cast_view_overflow;
extern const char *dtp_cast_view_subnormals;
extern const char *dtp_elementwise_rounding; /* and so are these */
extern const char *dtp_elementwise_overflow;
extern const char *dtp_elementwise_subnormals;
extern int64_t dtp_stochastic_cast_min_random_bits; /* as many as the profile demands */
extern const char *dtp_stochastic_cast_from_bits_variant; /* "any", "A", "B", "C" */
extern const char *dtp_block_encode_recipe; /* "floor", "ceil", "even", "rceil", ... */
extern const char *dtp_block_encode_real_dtype; /* these three are as for quantize_tensor */
extern const char *dtp_block_decode_real_dtype;
extern const char *dtp_ggml_decode_real_dtype;
extern float dtp_block_encode_tensor_scale; /* 0 leaves it to the encoder */
extern size_t dtp_load_tensor_first_row;
extern size_t dtp_load_tensor_row_count;  /* 0 is the whole tensor */
extern const char *dtp_save_tensors_view; /* "whole", "transposed", "sliced" */
extern const char *dtp_quantized_matmul_real_dtype; /* these three are as for quantize_tensor */
extern const char *dtp_block_matmul_real_dtype;
extern const char *dtp_float_matmul_real_dtype;

/* Sizes. Refuse one that does not fit a size_t. */
dtp_status dtp_element_bits(const dtp_dtype *dtype, size_t *out);
dtp_status dtp_element_bytes(const dtp_dtype *dtype, size_t *out);
dtp_status dtp_nbytes(const dtp_dtype *dtype, size_t count, size_t *out);
dtp_status dtp_tensor_nbytes(const dtp_dtype *dtype, const size_t *shape, size_t rank, size_t *out);
dtp_status dtp_qtype_ordinal(const dtp_dtype *dtype, int64_t *out);

/* The dense bit stream. `values` are the integers themselves, or the codes of a float dtype. */
dtp_status dtp_pack(const dtp_dtype *dtype, const int64_t *values, size_t count, uint8_t *out);
dtp_status dtp_unpack(const dtp_dtype *dtype, const uint8_t *data, size_t data_size, size_t count,
                      int64_t *out);
dtp_status dtp_pack_into(const dtp_dtype *dtype, uint8_t *data, size_t data_size,
                         const int64_t *values, size_t count);
dtp_status dtp_repack(const dtp_dtype *source, const dtp_dtype *target, const uint8_t *data,
                      size_t data_size, size_t count, uint8_t *out);
dtp_status dtp_field_mask(int64_t start, int64_t end, int64_t *out);
dtp_status dtp_field_value(int64_t byte, int64_t start, int64_t end, int64_t *out);

/* Tensors. Let your tensor use `data` or `out` as its storage, so that an overrun is seen. */
dtp_status dtp_new_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *out);
dtp_status dtp_bool_get(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                        const uint8_t *data, size_t data_size, size_t index, bool *out);
dtp_status dtp_bool_set(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *data,
                        size_t data_size, size_t index, bool value);
dtp_status dtp_bool_fill(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *data,
                         size_t data_size, const int64_t *values, size_t count);
/* Copy over a tensor of dtype `onto`. A string that you return must outlive the call. */
dtp_status dtp_copy_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                           const uint8_t *data, size_t data_size, const dtp_dtype *onto,
                           const char **out_dtype, size_t *out_shape, uint8_t *out_data);
/* Copy a tensor with this config, change the source's config, and return the copy's. */
dtp_status dtp_copy_config(const dtp_dtype *dtype, float scale, int64_t zero_point,
                           int64_t value_bits, float *out_scale, int64_t *out_zero_point,
                           int64_t *out_value_bits);
dtp_status dtp_tensors_equal(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                             const uint8_t *data, size_t data_size, const uint8_t *other,
                             size_t other_size, bool *out);
dtp_status dtp_print_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                            const uint8_t *data, size_t data_size, const char **out);

/* Casts and arithmetic. A code is a bit pattern in the smallest of uint8_t, uint16_t, uint32_t
 * and uint64_t that holds it, so an array of float32 codes is an array of float. */
dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                    size_t count, void *out);
/* Element [i, j] of the view is memory[start + i * strides[0] + j * strides[1]], at any rank. */
dtp_status dtp_cast_view(const dtp_dtype *source, const dtp_dtype *target, const void *memory,
                         size_t count, const size_t *shape, size_t rank, const int64_t *strides,
                         size_t start, void *out);
/* Round each element at random, with noise of its own. */
dtp_status dtp_stochastic_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                               size_t count, void *out);
/* The same, with the noise given: `count` unsigned numbers of `random_bits` bits. */
dtp_status dtp_stochastic_cast_from_bits(const dtp_dtype *source, const dtp_dtype *target,
                                         const void *codes, size_t count, const int64_t *random,
                                         int64_t random_bits, void *out);
/* `symbol` is "add", "less", "fma" and so on. `operands` is `arity` rows of `count` codes. `out` is
 * `count` codes of `dtype`, but for a comparison it is `count` bytes, each 0 or 1. */
dtp_status dtp_elementwise(const char *symbol, const dtp_dtype *dtype, const void *operands,
                           size_t arity, size_t count, void *out);
/* `symbol` is "+", "<=" and so on. */
dtp_status dtp_result_type(const char *symbol, const dtp_dtype *left, const dtp_dtype *right,
                           const char **out);
dtp_status dtp_binary_op(const char *symbol, const dtp_dtype *left, const dtp_dtype *right,
                         const dtp_dtype *result, const void *a, const void *b, size_t count,
                         void *out);
dtp_status dtp_negate(const dtp_dtype *dtype, const void *codes, size_t count, void *out);
dtp_status dtp_finite_limits(const dtp_dtype *dtype, uint64_t *out_least, uint64_t *out_greatest);

/* Quantisation. */
dtp_status dtp_choose_quantization(const dtp_dtype *dtype, const float *reals, size_t count,
                                   float *out_scale, int64_t *out_zero_point);
dtp_status dtp_quantize(const dtp_dtype *dtype, const float *reals, size_t count, float scale,
                        int64_t zero_point, int64_t *out);
dtp_status dtp_dequantize(const dtp_dtype *dtype, const int64_t *values, size_t count, float scale,
                          int64_t zero_point, float *out);
dtp_status dtp_requantize(const dtp_dtype *source, const dtp_dtype *target, const int64_t *values,
                          size_t count, float scale, int64_t zero_point, int64_t *out_values,
                          float *out_scale, int64_t *out_zero_point);
/* A dtype that has no scale and no zero point is given, and gives back, 1 and 0. */
dtp_status dtp_convert_tensor(const dtp_dtype *source, const dtp_dtype *target, const uint8_t *data,
                              size_t data_size, size_t count, float scale, int64_t zero_point,
                              uint8_t *out_data, float *out_scale, int64_t *out_zero_point);

/* Along an axis, which may be negative. There are `count` scales, and as many zero points. With a
 * `block_size` of 0 there is one for each index of the axis. Otherwise they are in the tensor's
 * shape, but with one for each `block_size` indices of the axis. */
dtp_status dtp_quantize_tensor(const dtp_dtype *dtype, const float *reals, const size_t *shape,
                               size_t rank, const float *scales, size_t count,
                               const int64_t *zero_points, int64_t axis, size_t block_size,
                               int64_t *out);
dtp_status dtp_dequantize_tensor(const dtp_dtype *dtype, const int64_t *values, const size_t *shape,
                                 size_t rank, const float *scales, size_t count,
                                 const int64_t *zero_points, int64_t axis, size_t block_size,
                                 float *out);

/* Groups of group_shape[0] rows by group_shape[1] columns, so `rank` is 2. A number comes back as
 * value * scale + offset. Scales and offsets are [groups_down, groups_across], rounded up. */
dtp_status dtp_group_encode(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                            const size_t *group_shape, size_t rank, int64_t *out_values,
                            float *out_scales, float *out_offsets);
dtp_status dtp_group_decode(const dtp_dtype *dtype, const int64_t *values, size_t rows,
                            size_t columns, const float *scales, size_t groups_down,
                            size_t groups_across, const float *offsets, const size_t *group_shape,
                            size_t rank, float *out);

/* Integer products. `a` is [m, k], `b` is [n, k], and `out` is [m, n]. `a_count` is 1 or m, and
 * `b_count` is 1 or n. A requantised product is in codes of `left`. */
dtp_status dtp_integer_matmul(const dtp_dtype *left, const dtp_dtype *right, const int64_t *a,
                              size_t m, size_t k, const int64_t *b, size_t n,
                              const int64_t *a_zero_points, size_t a_count,
                              const int64_t *b_zero_points, size_t b_count, int64_t *out);
dtp_status dtp_requantized_matmul(const dtp_dtype *left, const dtp_dtype *right, const int64_t *a,
                                  size_t m, size_t k, const int64_t *b, size_t n,
                                  int64_t a_zero_point, const int64_t *b_zero_points,
                                  size_t b_count, float a_scale, const float *b_scales, float scale,
                                  int64_t zero_point, int64_t *out);
/* Each int32 times multiplier / 2^shift, rounded, plus the zero point, and clamped. */
dtp_status dtp_rescale(const dtp_dtype *target, const int64_t *sums, size_t count,
                       int64_t multiplier, int64_t shift, int64_t zero_point, int64_t *out);

/* Packed layouts, by name, such as "gptq". `values` are a matrix of unsigned codes. */
dtp_status dtp_pack_layout(const char *layout, const int64_t *values, size_t rows, size_t columns,
                           uint8_t *out);
dtp_status dtp_unpack_layout(const char *layout, const uint8_t *data, size_t data_size,
                             const size_t *shape, size_t rank, int64_t *out);
/* `layout` is that of the zero points. There are `count` inputs, and `out` is [count, outputs]. */
dtp_status dtp_gptq_dequantize(const char *layout, const uint8_t *data, size_t data_size,
                               const uint8_t *zero_data, size_t zero_data_size, const float *scales,
                               size_t groups, size_t outputs, const int64_t *g_idx, size_t count,
                               float *out);

/* bitsandbytes' tensors. `quant_type` is "nf4" or "fp4". The blocks are those of the flattened
 * tensor, and the first code of a byte is in the high nibble. */
dtp_status dtp_bnb_dequantize(const char *quant_type, const uint8_t *data, size_t data_size,
                              const size_t *shape, size_t rank, const float *absmax, size_t count,
                              size_t block_size, float *out);
/* Block b has the scale nested_table[absmax_codes[b]] * nested_absmax[b / 256] + offset. */
dtp_status dtp_bnb_dequantize_nested(const char *quant_type, const uint8_t *data, size_t data_size,
                                     const size_t *shape, size_t rank, const uint8_t *absmax_codes,
                                     size_t absmax_codes_size, size_t block_size,
                                     const float *nested_table, size_t nested_table_count,
                                     const float *nested_absmax, size_t nested_absmax_count,
                                     float offset, float *out);
dtp_status dtp_bnb_quantize(const char *quant_type, const float *reals, size_t rows, size_t columns,
                            size_t block_size, uint8_t *out_data, float *out_absmax);

/* Block formats. A matrix is in row-major order. Each code is a uint8_t. A scale is a code of its
 * own dtype, as in a cast, so nf4's are floats.
 * A row has `blocks` scales, and its last block may be short. */
dtp_status dtp_block_decode(const dtp_dtype *dtype, const void *codes, size_t rows, size_t columns,
                            const void *scales, size_t blocks, float tensor_scale, float *out);
dtp_status dtp_block_encode(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                            void *out_codes, void *out_scales, float *out_tensor_scale);
/* ggml's types, such as "ggml_q4_k". `count` and `columns` are whole numbers of blocks. */
dtp_status dtp_ggml_decode(const dtp_dtype *dtype, const uint8_t *data, size_t data_size,
                           size_t count, float *out);
dtp_status dtp_ggml_encode(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                           uint8_t *out);

/* Tensor files. `format` is "safetensors", "gguf", "onnx" or "npy". A shape has its outermost axis
 * first, and the data is the dense row-major stream, or ggml's blocks. Names are UTF-8.
 * A loader points each `out` at memory of its own, which must last until its next call. */
typedef struct {
    const char *name;
    const dtp_dtype *dtype;
    const size_t *shape;
    size_t rank;
    const uint8_t *data;
    size_t data_size;
} dtp_tensor;
dtp_status dtp_load_tensor(const char *format, const char *path, const char *name,
                           const char **out_dtype, const size_t **out_shape, size_t *out_rank,
                           const uint8_t **out_data, size_t *out_data_size);
dtp_status dtp_save_tensors(const char *format, const char *path, const dtp_tensor *tensors,
                            size_t count);

/* Products. Activations are [rows, columns], weights are [outputs, columns], and `out` is
 * [rows, outputs]. Each row of weights has `groups` scales. */
dtp_status dtp_quantized_matmul(const dtp_dtype *dtype, const float *reals, size_t rows,
                                size_t columns, const int64_t *values, size_t outputs,
                                const float *scales, size_t groups, const int64_t *zero_points,
                                size_t block_size, float *out);
dtp_status dtp_block_matmul(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                            const void *codes, size_t outputs, const void *scales, size_t groups,
                            float tensor_scale, float *out);
/* There are as many outputs as `data` has rows of `columns` weights. */
dtp_status dtp_ggml_matmul(const dtp_dtype *dtype, const float *reals, size_t rows, size_t columns,
                           const uint8_t *data, size_t data_size, float *out);
dtp_status dtp_float_matmul(const dtp_dtype *left, const dtp_dtype *right, const void *a,
                            size_t rows, size_t columns, const void *b, size_t outputs,
                            const float *a_scales, size_t groups, const float *b_scales,
                            float *out);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
