#include "tiny.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool condition, const char *message) {
    if (!condition) {
        printf("tiny: %s\n", message);
        exit(1);
    }
}

bool tiny_count(const size_t *shape, size_t rank, size_t *count) {
    *count = 1;
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] && *count > SIZE_MAX / shape[i]) return false;
        *count *= shape[i];
    }
    return true;
}

unsigned tiny_element_bits(tiny_type type) {
    switch (type.qtype) {
    case TINY_INT32:
    case TINY_FLOAT32: return 32;
    case TINY_SYM: return type.bits;
    case TINY_BOOL: return 1;
    default: require(false, "unknown qtype");
    }
    return 0;
}

bool tiny_nbytes(tiny_type type, size_t count, size_t *nbytes) {
    /* Eight elements fill whole bytes, so the count of bits is never formed and cannot wrap. */
    size_t rest = (count % 8 * type.bits + 7) / 8;
    if (count / 8 > (SIZE_MAX - rest) / type.bits) return false;
    *nbytes = count / 8 * type.bits + rest;
    return true;
}

static size_t count_of(const tiny_tensor *tensor) {
    size_t count;
    require(tiny_count(tensor->shape, tensor->rank, &count), "too many elements");
    return count;
}

static size_t size_of(tiny_type type, size_t count) {
    size_t nbytes;
    require(tiny_nbytes(type, count, &nbytes), "too many bytes");
    return nbytes;
}

static bool get_bit(const uint8_t *data, size_t bit) { return data[bit / 8] >> bit % 8 & 1; }

static void set_bit(uint8_t *data, size_t bit, bool value) {
    data[bit / 8] = (uint8_t)((data[bit / 8] & ~(1u << bit % 8)) | (unsigned)value << bit % 8);
}

static int64_t least_code(tiny_type type) {
    bool is_signed = type.qtype == TINY_SYM || type.qtype == TINY_INT32;
    return is_signed ? -((int64_t)1 << (type.bits - 1)) : 0;
}

static int64_t greatest_code(tiny_type type) {
    return least_code(type) + ((int64_t)1 << type.bits) - 1;
}

static void set_code(tiny_type type, uint8_t *data, size_t index, int64_t code) {
    require(code >= least_code(type) && code <= greatest_code(type), "a code does not fit");
    for (unsigned bit = 0; bit < type.bits; bit++)
        set_bit(data, index * type.bits + bit, (uint64_t)code >> bit & 1);
}

void tiny_pack(tiny_type type, const int64_t *values, size_t count, uint8_t *data) {
    memset(data, 0, size_of(type, count));
    for (size_t i = 0; i < count; i++) set_code(type, data, i, values[i]);
}

void tiny_unpack(tiny_type type, const uint8_t *data, size_t first_bit, size_t count,
                 int64_t *values) {
    for (size_t i = 0; i < count; i++) {
        int64_t code = 0;
        for (unsigned bit = 0; bit < type.bits; bit++)
            code |= (int64_t)get_bit(data, first_bit + i * type.bits + bit) << bit;
        values[i] = code > greatest_code(type) ? code - ((int64_t)1 << type.bits) : code;
    }
}

void tiny_clear(tiny_tensor *tensor) {
    memset(tensor->data, 0, size_of(tensor->type, count_of(tensor)));
}

static tiny_type copy_of_type(tiny_type type) {
    switch (type.qtype) {
    case TINY_SYM: return type;
    case TINY_BOOL: /* these have no scale */
    case TINY_INT32:
    case TINY_FLOAT32: return (tiny_type){type.qtype, tiny_element_bits(type), 1};
    default: require(false, "unknown qtype");
    }
    return type;
}

void tiny_copy(tiny_tensor *to, const tiny_tensor *from) {
    to->type = copy_of_type(from->type);
    to->rank = from->rank;
    memcpy(to->shape, from->shape, sizeof to->shape);
    memcpy(to->data, from->data, size_of(from->type, count_of(from)));
}

static void require_bool(const tiny_tensor *tensor) {
    require(tensor->type.qtype == TINY_BOOL, "not a BOOL tensor");
}

bool tiny_bool_get(const tiny_tensor *tensor, size_t index) {
    require_bool(tensor);
    return get_bit(tensor->data, index);
}

void tiny_bool_set(tiny_tensor *tensor, size_t index, bool value) {
    require_bool(tensor);
    set_bit(tensor->data, index, value);
}

void tiny_bool_fill(tiny_tensor *tensor, const int64_t *values, size_t count) {
    require_bool(tensor);
    require(count == count_of(tensor), "the count is not the tensor's");
    for (size_t i = 0; i < count; i++) set_bit(tensor->data, i, values[i]);
}

float tiny_choose_scale(unsigned bits, const float *reals, size_t count) {
    float largest = 0;
    for (size_t i = 0; i < count; i++) largest = fmaxf(largest, fabsf(reals[i]));
    float scale = largest ? largest / (float)(((int64_t)1 << (bits - 1)) - 1) : 1;
    require(scale > 0, "the numbers are too small for any scale");
    return scale;
}

int64_t tiny_quantize(tiny_type type, float real) {
    float code = roundf(real / type.scale);
    if (code <= (float)least_code(type)) return least_code(type);
    return code >= (float)greatest_code(type) ? greatest_code(type) : (int64_t)code;
}

static int64_t code_at(const tiny_tensor *tensor, size_t index) {
    int64_t code;
    tiny_unpack(tensor->type, tensor->data, index * tensor->type.bits, 1, &code);
    return code;
}

static float real_at(const tiny_tensor *tensor, size_t index) {
    float real;
    if (tensor->type.qtype == TINY_SYM) return (float)code_at(tensor, index) * tensor->type.scale;
    if (tensor->type.qtype == TINY_INT32) return (float)code_at(tensor, index);
    memcpy(&real, tensor->data + index * sizeof real, sizeof real);
    return real;
}

static void convert_element(tiny_tensor *to, const tiny_tensor *from, size_t index) {
    float real = real_at(from, index);
    if (to->type.qtype == TINY_FLOAT32)
        memcpy(to->data + index * sizeof real, &real, sizeof real);
    else if (from->type.qtype != TINY_FLOAT32)
        set_code(to->type, to->data, index, code_at(from, index));
    else if (to->type.qtype == TINY_SYM)
        set_code(to->type, to->data, index, tiny_quantize(to->type, real));
    else {
        require(fabsf(real) <= 0x1p31f, "a number does not fit INT32");
        set_code(to->type, to->data, index, (int64_t)real);
    }
}

void tiny_convert(tiny_tensor *to, const tiny_tensor *from) {
    size_t count = count_of(from);
    if (to->type.qtype == from->type.qtype) {
        require(to->type.bits == from->type.bits, "the widths differ");
        tiny_copy(to, from);
        return;
    }
    require(to->type.qtype != TINY_BOOL && from->type.qtype != TINY_BOOL, "BOOL does not convert");
    to->rank = from->rank;
    memcpy(to->shape, from->shape, sizeof to->shape);
    to->type.scale = 1;
    if (to->type.qtype == TINY_SYM && from->type.qtype == TINY_FLOAT32) {
        float largest = 0;
        for (size_t i = 0; i < count; i++) largest = fmaxf(largest, fabsf(real_at(from, i)));
        to->type.scale = tiny_choose_scale(to->type.bits, &largest, 1);
    }
    tiny_clear(to);
    for (size_t i = 0; i < count; i++) convert_element(to, from, i);
}
