"""ggml's C library: the libggml-base on the loader's path, or the one that GGML_LIBRARY names."""

import ctypes

import numpy as np

from dtype_conformance.adapters.ggml.files import *  # noqa: F403
from dtype_conformance.adapters.ggml.library import base_library, decoder_name
from dtype_reference.dtypes import LATER, Array
from dtype_spec.errors import NoVerdictError

PROFILE = "ggml"
DTYPES = list(LATER)
TIMEOUT = 120  # before it first encodes an IQ type, it spends many seconds on a table

# In enum ggml_type.
TYPE_IDS = {
    "ggml_q4_0": 2,
    "ggml_q4_1": 3,
    "ggml_q5_0": 6,
    "ggml_q5_1": 7,
    "ggml_q8_0": 8,
    "ggml_q8_1": 9,
    "ggml_q2_k": 10,
    "ggml_q3_k": 11,
    "ggml_q4_k": 12,
    "ggml_q5_k": 13,
    "ggml_q6_k": 14,
    "ggml_q8_k": 15,
    "ggml_iq2_xxs": 16,
    "ggml_iq2_xs": 17,
    "ggml_iq3_xxs": 18,
    "ggml_iq1_s": 19,
    "ggml_iq4_nl": 20,
    "ggml_iq3_s": 21,
    "ggml_iq2_s": 22,
    "ggml_iq4_xs": 23,
    "ggml_iq1_m": 29,
    "ggml_tq1_0": 34,
    "ggml_tq2_0": 35,
    "ggml_mxfp4": 39,
    "ggml_nvfp4": 40,
    "ggml_q1_0": 41,
    "ggml_q2_0": 42,
}


try:
    base_library().ggml_version.restype = ctypes.c_char_p
except (OSError, AttributeError) as error:
    raise NoVerdictError(
        f"{error}. Build ggml, or install llama.cpp from conda-forge, and name its libggml-base.so "
        "in the variable GGML_LIBRARY."
    ) from None
base_library().ggml_blck_size.restype = ctypes.c_int64

LIBRARY = f"ggml {base_library().ggml_version().decode()}"


def require_type(dtype: str, row_length: int) -> None:
    # An older release would read past its table of types. Q8_1 is old, and has no decoder.
    is_known = dtype == "ggml_q8_1" or hasattr(base_library(), decoder_name(dtype))
    if dtype not in TYPE_IDS or not is_known:
        raise NotImplementedError(f"it has no {dtype}")
    if row_length % base_library().ggml_blck_size(TYPE_IDS[dtype]):
        raise NotImplementedError("its caller must see to it that blocks are whole")


def _row_size(ggml: ctypes.CDLL, dtype: str, count: int) -> int:
    require_type(dtype, count)
    ggml.ggml_row_size.restype = ctypes.c_size_t
    return int(ggml.ggml_row_size(TYPE_IDS[dtype], ctypes.c_int64(count)))


def nbytes(dtype: str, count: int) -> int:
    return _row_size(base_library(), dtype, count)


def ggml_decode(dtype: str, data: bytes, count: int) -> Array:
    if len(data) != nbytes(dtype, count):
        raise NotImplementedError("it is not told the length of the data")
    ggml = base_library()
    reals = np.full(count, np.nan, np.float32)
    ggml[decoder_name(dtype)](data, reals.ctypes, ctypes.c_int64(count))
    return reals


def ggml_encode(dtype: str, reals: Array) -> bytes:
    if not reals.size:
        raise NotImplementedError("it takes no empty tensor")
    ggml = base_library()
    data = ctypes.create_string_buffer(len(reals) * _row_size(ggml, dtype, reals.shape[1]))
    start, rows, columns = map(ctypes.c_int64, (0, *reals.shape))
    if dtype == "ggml_q8_k":  # which ggml_quantize_chunk does not take
        ggml.quantize_row_q8_K_ref(reals.ctypes, data, ctypes.c_int64(reals.size))
        return data.raw
    ggml.ggml_quantize_requires_imatrix.restype = ctypes.c_bool
    importance = None
    if ggml.ggml_quantize_requires_imatrix(TYPE_IDS[dtype]):
        importance = np.ones(reals.shape[1], np.float32).tobytes()
    ggml.ggml_quantize_chunk(TYPE_IDS[dtype], reals.ctypes, data, start, rows, columns, importance)
    return data.raw
