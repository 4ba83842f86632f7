/* A small tensor library for microcontrollers: no heap, and an error ends the program. */
#ifndef TINY_H
#define TINY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TINY_MAX_RANK 4

typedef enum { TINY_INT32 = 0, TINY_FLOAT32 = 1, TINY_SYM = 3, TINY_BOOL = 5 } tiny_qtype;

typedef struct {
    tiny_qtype qtype;
    unsigned bits;
    float scale; /* of SYM */
} tiny_type;

typedef struct {
    tiny_type type;
    size_t rank;
    size_t shape[TINY_MAX_RANK];
    uint8_t *data; /* the caller's, of tiny_nbytes() bytes */
} tiny_tensor;

unsigned tiny_element_bits(tiny_type type);

/* False if the answer does not fit a size_t. */
bool tiny_count(const size_t *shape, size_t rank, size_t *count);
bool tiny_nbytes(tiny_type type, size_t count, size_t *nbytes);

void tiny_pack(tiny_type type, const int64_t *values, size_t count, uint8_t *data);
void tiny_unpack(tiny_type type, const uint8_t *data, size_t first_bit, size_t count,
                 int64_t *values);

void tiny_clear(tiny_tensor *tensor);
void tiny_copy(tiny_tensor *to, const tiny_tensor *from);
bool tiny_bool_get(const tiny_tensor *tensor, size_t index);
void tiny_bool_set(tiny_tensor *tensor, size_t index, bool value);
void tiny_bool_fill(tiny_tensor *tensor, const int64_t *values, size_t count);

/* SYM: value = code * scale. */
float tiny_choose_scale(unsigned bits, const float *reals, size_t count);
int64_t tiny_quantize(tiny_type type, float real);

/* Fill `to`, whose type and data are set, with the same tensor. A SYM gets its scale chosen. */
void tiny_convert(tiny_tensor *to, const tiny_tensor *from);

#endif
