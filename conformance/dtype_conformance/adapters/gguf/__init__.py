"""gguf, the Python package of llama.cpp."""

from importlib.metadata import version
from typing import Any

import numpy as np
from gguf import GGMLQuantizationType, quants

from dtype_conformance.adapters.gguf.files import *  # noqa: F403
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import LATER, Array, lookup_any

require_release("gguf", version("gguf"))

LIBRARY = f"gguf {version('gguf')}"
PROFILE = "ggml"
DTYPES = list(LATER)


def gguf_type(dtype: str) -> Any:
    name = dtype.removeprefix("ggml_").upper()
    if not lookup_any(dtype).struct or not hasattr(GGMLQuantizationType, name):
        raise NotImplementedError(f"it has no {dtype}")
    return getattr(GGMLQuantizationType, name)


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    return int(np.prod(quants.quant_shape_to_byte_shape(shape, gguf_type(dtype)), dtype=object))


def nbytes(dtype: str, count: int) -> int:
    return int(quants.quant_shape_to_byte_shape([count], gguf_type(dtype))[0])


def ggml_decode(dtype: str, data: bytes, count: int) -> Any:
    if not data or len(data) != nbytes(dtype, count):
        raise NotImplementedError("it takes the count from the data")
    with np.errstate(all="ignore"):
        return quants.dequantize(np.frombuffer(data, np.uint8), gguf_type(dtype))


def ggml_encode(dtype: str, reals: Array) -> Any:
    if not reals.size:
        raise NotImplementedError("it takes no empty tensor")
    try:
        with np.errstate(all="ignore"):
            return quants.quantize(reals, gguf_type(dtype)).tobytes()
    except quants.QuantError as error:
        raise ValueError(error) from None
