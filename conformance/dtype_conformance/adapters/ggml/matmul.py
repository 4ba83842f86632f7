"""ggml's `mul_mat` on its CPU back end, which is the libggml-cpu beside libggml-base."""

import ctypes
import os
from functools import cache

import numpy as np

from dtype_conformance.adapters.ggml import TYPE_IDS, require_type
from dtype_conformance.adapters.ggml.library import base_library
from dtype_reference.dtypes import Array


@cache
def _cpu_library() -> ctypes.CDLL:
    path = os.environ.get("GGML_LIBRARY") or "libggml-base.so"
    return ctypes.CDLL(path.replace("ggml-base", "ggml-cpu"))


def _require_cpu_library() -> None:
    try:
        _cpu_library()
    except OSError as error:
        raise NotImplementedError(f"its CPU back end is missing: {error}") from None


def ggml_matmul(dtype: str, reals: Array, data: bytes) -> Array:
    rows, columns = reals.shape
    require_type(dtype, columns)
    _require_cpu_library()
    ggml, cpu = base_library(), _cpu_library()
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    for name in "init", "new_tensor_2d", "mul_mat", "new_graph", "get_data":
        getattr(ggml, f"ggml_{name}").restype = pointer
    outputs = len(data) // ggml.ggml_row_size(TYPE_IDS[dtype], count(columns))
    product = np.empty((rows, outputs), np.float32)
    # struct ggml_init_params: a size, no buffer of ours, and no_alloc as false.
    fields = [("size", ctypes.c_size_t), ("buffer", pointer), ("no_alloc", ctypes.c_bool)]
    parameters = type("Parameters", (ctypes.Structure,), {"_fields_": fields})
    size = len(data) + 2 * reals.nbytes + product.nbytes + 2**20
    context = pointer(ggml.ggml_init(parameters(size)))
    w = pointer(ggml.ggml_new_tensor_2d(context, TYPE_IDS[dtype], count(columns), count(outputs)))
    x = pointer(ggml.ggml_new_tensor_2d(context, 0, count(columns), count(rows)))
    ctypes.memmove(ggml.ggml_get_data(w), data, len(data))
    ctypes.memmove(ggml.ggml_get_data(x), reals.tobytes(), reals.nbytes)
    y = pointer(ggml.ggml_mul_mat(context, w, x))
    graph = pointer(ggml.ggml_new_graph(context))
    ggml.ggml_build_forward_expand(graph, y)
    cpu.ggml_graph_compute_with_ctx(context, graph, 1)
    ctypes.memmove(product.ctypes.data, ggml.ggml_get_data(y), product.nbytes)
    ggml.ggml_free(context)
    return product
