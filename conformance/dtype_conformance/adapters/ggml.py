"""ggml's C library: the libggml-base on the loader's path, or the one that GGML_LIBRARY names."""

import ctypes
import os
from typing import Any

import numpy as np

from dtype_conformance.adapters.snippets.ggml import TYPE_IDS, USUAL_NAME, decoder_name
from dtype_reference.dtypes import Array, lookup_any
from dtype_spec.errors import NoVerdictError

try:
    _ggml = ctypes.CDLL(os.environ.get("GGML_LIBRARY") or USUAL_NAME)
    _ggml.ggml_version.restype = ctypes.c_char_p
except (OSError, AttributeError) as error:
    raise NoVerdictError(
        f"{error}. Build ggml, or install llama.cpp from conda-forge, and name its {USUAL_NAME} in "
        "the variable GGML_LIBRARY."
    ) from None
_ggml.ggml_row_size.restype = ctypes.c_size_t
_ggml.ggml_blck_size.restype = ctypes.c_int64

LIBRARY = f"ggml {_ggml.ggml_version().decode()}"
PROFILE = "ggml"


def _type(dtype: str, row_length: int) -> int:
    struct = lookup_any(dtype).struct
    # An older release would read past its table of types. Q8_1 is old, and has no decoder.
    if not struct or not (dtype == "ggml_q8_1" or hasattr(_ggml, decoder_name(dtype))):
        raise NotImplementedError(f"it has no {dtype}")
    if row_length % _ggml.ggml_blck_size(TYPE_IDS[dtype]):
        raise NotImplementedError("its caller must see to it that blocks are whole")
    return TYPE_IDS[dtype]


def _pointer(array: Array) -> Any:
    return ctypes.c_void_p(array.ctypes.data)


def nbytes(dtype: str, count: int) -> int:
    return int(_ggml.ggml_row_size(_type(dtype, count), ctypes.c_int64(count)))


def ggml_decode(dtype: str, data: bytes, count: int) -> Array:
    if len(data) != nbytes(dtype, count):
        raise NotImplementedError("it is not told the length of the data")
    reals = np.full(count, np.nan, np.float32)
    _ggml[decoder_name(dtype)](data, _pointer(reals), ctypes.c_int64(count))
    return reals


def ggml_encode(dtype: str, reals: Array) -> bytes:
    rows, columns = reals.shape
    if not reals.size:
        raise NotImplementedError("it takes no empty tensor")
    data = ctypes.create_string_buffer(rows * nbytes(dtype, columns))
    lengths = map(ctypes.c_int64, (0, rows, columns))
    _ggml.ggml_quantize_chunk(_type(dtype, columns), _pointer(reals), data, *lengths, None)
    return data.raw
