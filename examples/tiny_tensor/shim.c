/* The shim between dtypeproof and tiny. It translates, and does none of the library's work. */
#include <stdio.h>

#include "dtypeproof.h"
#include "tiny.h"

const char dtp_library[] = "tiny 1.0";
const char dtp_profile[] = "odt";

size_t dtp_unpack_offset;

static bool to_type(const dtp_dtype *dtype, tiny_type *type) {
    *type = (tiny_type){TINY_SYM, (unsigned)dtype->bits, 1};
    if (dtp_is(dtype, "bool1")) type->qtype = TINY_BOOL;
    if (dtp_is(dtype, "int32")) type->qtype = TINY_INT32;
    if (dtp_is(dtype, "float32")) type->qtype = TINY_FLOAT32;
    return type->qtype != TINY_SYM || dtype->kind == DTP_SYM;
}

static const char *name_of(tiny_type type) {
    static char name[16];
    if (type.qtype == TINY_BOOL) return "bool1";
    if (type.qtype != TINY_SYM) return type.qtype == TINY_INT32 ? "int32" : "float32";
    snprintf(name, sizeof name, "sym%u", type.bits);
    return name;
}

/* The tensor works on dtypeproof's own buffer, which lies against a guard page. */
static bool to_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank, const uint8_t *data,
                      tiny_tensor *tensor) {
    if (!to_type(dtype, &tensor->type) || rank > TINY_MAX_RANK) return false;
    tensor->rank = rank;
    memcpy(tensor->shape, shape, rank * sizeof *shape);
    tensor->data = (uint8_t *)data;
    return true;
}

dtp_status dtp_element_bits(const dtp_dtype *dtype, size_t *out) {
    tiny_type type;
    if (!to_type(dtype, &type)) return DTP_UNSUPPORTED;
    *out = tiny_element_bits(type);
    return DTP_OK;
}

dtp_status dtp_nbytes(const dtp_dtype *dtype, size_t count, size_t *out) {
    tiny_type type;
    if (!to_type(dtype, &type)) return DTP_UNSUPPORTED;
    return tiny_nbytes(type, count, out) ? DTP_OK : DTP_REFUSED;
}

dtp_status dtp_tensor_nbytes(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                             size_t *out) {
    tiny_type type;
    size_t count;
    if (!to_type(dtype, &type)) return DTP_UNSUPPORTED;
    return tiny_count(shape, rank, &count) && tiny_nbytes(type, count, out) ? DTP_OK : DTP_REFUSED;
}

dtp_status dtp_pack(const dtp_dtype *dtype, const int64_t *values, size_t count, uint8_t *out) {
    tiny_type type;
    if (!to_type(dtype, &type)) return DTP_UNSUPPORTED;
    tiny_pack(type, values, count, out);
    return DTP_OK;
}

dtp_status dtp_unpack(const dtp_dtype *dtype, const uint8_t *data, size_t data_size, size_t count,
                      int64_t *out) {
    tiny_type type;
    if (!to_type(dtype, &type)) return DTP_UNSUPPORTED;
    tiny_unpack(type, data, dtp_unpack_offset, count, out);
    return DTP_OK;
}

dtp_status dtp_new_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *out) {
    tiny_tensor tensor;
    if (!to_tensor(dtype, shape, rank, out, &tensor)) return DTP_UNSUPPORTED;
    tiny_clear(&tensor);
    return DTP_OK;
}

dtp_status dtp_bool_get(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                        const uint8_t *data, size_t data_size, size_t index, bool *out) {
    tiny_tensor tensor;
    if (!to_tensor(dtype, shape, rank, data, &tensor)) return DTP_UNSUPPORTED;
    *out = tiny_bool_get(&tensor, index);
    return DTP_OK;
}

dtp_status dtp_bool_set(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *data,
                        size_t data_size, size_t index, bool value) {
    tiny_tensor tensor;
    if (!to_tensor(dtype, shape, rank, data, &tensor)) return DTP_UNSUPPORTED;
    tiny_bool_set(&tensor, index, value);
    return DTP_OK;
}

dtp_status dtp_bool_fill(const dtp_dtype *dtype, const size_t *shape, size_t rank, uint8_t *data,
                         size_t data_size, const int64_t *values, size_t count) {
    tiny_tensor tensor;
    if (!to_tensor(dtype, shape, rank, data, &tensor)) return DTP_UNSUPPORTED;
    tiny_bool_fill(&tensor, values, count);
    return DTP_OK;
}

dtp_status dtp_copy_tensor(const dtp_dtype *dtype, const size_t *shape, size_t rank,
                           const uint8_t *data, size_t data_size, const dtp_dtype *onto,
                           const char **out_dtype, size_t *out_shape, uint8_t *out_data) {
    const size_t empty = 0;
    tiny_tensor source, copy;
    if (!to_tensor(dtype, shape, rank, data, &source)) return DTP_UNSUPPORTED;
    if (!to_tensor(onto, &empty, 1, out_data, &copy)) return DTP_UNSUPPORTED;
    tiny_copy(&copy, &source);
    *out_dtype = name_of(copy.type);
    memcpy(out_shape, copy.shape, copy.rank * sizeof *out_shape);
    return DTP_OK;
}

dtp_status dtp_choose_quantization(const dtp_dtype *dtype, const float *reals, size_t count,
                                   float *out_scale, int64_t *out_zero_point) {
    if (dtype->kind != DTP_SYM) return DTP_UNSUPPORTED;
    *out_scale = tiny_choose_scale((unsigned)dtype->bits, reals, count);
    *out_zero_point = 0;
    return DTP_OK;
}

dtp_status dtp_quantize(const dtp_dtype *dtype, const float *reals, size_t count, float scale,
                        int64_t zero_point, int64_t *out) {
    tiny_type type = {TINY_SYM, (unsigned)dtype->bits, scale};
    if (dtype->kind != DTP_SYM) return DTP_UNSUPPORTED;
    for (size_t i = 0; i < count; i++) out[i] = tiny_quantize(type, reals[i]);
    return DTP_OK;
}

dtp_status dtp_convert_tensor(const dtp_dtype *source, const dtp_dtype *target, const uint8_t *data,
                              size_t data_size, size_t count, float scale, int64_t zero_point,
                              uint8_t *out_data, float *out_scale, int64_t *out_zero_point) {
    tiny_tensor from, to;
    if (!to_tensor(source, &count, 1, data, &from)) return DTP_UNSUPPORTED;
    if (!to_tensor(target, &count, 1, out_data, &to)) return DTP_UNSUPPORTED;
    from.type.scale = scale;
    tiny_convert(&to, &from);
    *out_scale = to.type.scale;
    *out_zero_point = 0;
    return DTP_OK;
}
