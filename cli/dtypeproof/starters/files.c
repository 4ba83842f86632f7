/* A shim for a loader of tensor files. `my_load` stands in for your library, and reads float32
 * from .npy. If yours has a saver too, add dtp_save_tensors, which dtypeproof.h declares. */
#include <stdio.h>
#include <stdlib.h>

#include "dtypeproof.h"

const char dtp_library[] = "my library";

enum { MY_MAX_RANK = 64 };
typedef struct {
    size_t shape[MY_MAX_RANK], rank, size;
    uint8_t *data;
} my_tensor;

static dtp_status my_load(FILE *file, my_tensor *tensor) {
    uint8_t start[10];
    char header[65536] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, "\x93NUMPY", 6)) return DTP_REFUSED;
    if (start[6] != 1) return DTP_UNSUPPORTED;
    size_t length = start[8] + 256u * start[9];
    if (fread(header, 1, length, file) != length) return DTP_REFUSED;
    if (!strstr(header, "'<f4'") || !strstr(header, "False")) return DTP_UNSUPPORTED;

    char *at = strchr(header, '(');
    if (!at) return DTP_REFUSED;
    tensor->rank = 0;
    tensor->size = sizeof(float);
    for (at++; *at != ')'; at += strspn(at, ", ")) {
        if (*at < '0' || *at > '9' || tensor->rank == MY_MAX_RANK) return DTP_REFUSED;
        size_t count = (size_t)strtoull(at, &at, 10);
        if (count && tensor->size > SIZE_MAX / 2 / count) return DTP_REFUSED;
        tensor->shape[tensor->rank++] = count;
        tensor->size *= count;
    }
    tensor->data = (uint8_t *)malloc(tensor->size + 1);
    if (!tensor->data) return DTP_REFUSED;
    return fread(tensor->data, 1, tensor->size, file) == tensor->size ? DTP_OK : DTP_REFUSED;
}

/* `format` is "safetensors", "gguf", "onnx" or "npy". For a GGUF tensor, dtp_ggml_name gives the
 * dtype's name from its number, and the shape is ggml's `ne` backward. */
dtp_status dtp_load_tensor(const char *format, const char *path, const char *name,
                           const char **out_dtype, const size_t **out_shape, size_t *out_rank,
                           const uint8_t **out_data, size_t *out_data_size) {
    static my_tensor tensor; /* what you give back must last until the next call */
    (void)name;              /* a .npy file has one tensor, with no name */
    if (strcmp(format, "npy")) return DTP_UNSUPPORTED;
    free(tensor.data);
    tensor.data = NULL;
    FILE *file = fopen(path, "rb");
    if (!file) return DTP_REFUSED;
    dtp_status status = my_load(file, &tensor); /* REPLACE with yours */
    fclose(file);
    *out_dtype = "float32";
    *out_shape = tensor.shape;
    *out_rank = tensor.rank;
    *out_data = tensor.data;
    *out_data_size = tensor.size;
    return status;
}
