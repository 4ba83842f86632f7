"""gguf, the Python package of llama.cpp."""

from importlib.metadata import version
from typing import Any

import gguf
import numpy as np
from gguf import quants

from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.snippets.gguf import type_name
from dtype_reference.dtypes import Array, lookup_any

require_release("gguf", version("gguf"))

LIBRARY = f"gguf {version('gguf')}"
PROFILE = "ggml"


def _type(dtype: str) -> Any:
    if (
        not lookup_any(dtype).struct
        or type_name(dtype) not in gguf.GGMLQuantizationType.__members__
    ):
        raise NotImplementedError(f"it has no {dtype}")
    return gguf.GGMLQuantizationType[type_name(dtype)]


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    return int(np.prod(quants.quant_shape_to_byte_shape(shape, _type(dtype)), dtype=object))


def nbytes(dtype: str, count: int) -> int:
    [size] = quants.quant_shape_to_byte_shape([count], _type(dtype))
    return int(size)


def ggml_decode(dtype: str, data: bytes, count: int) -> Any:
    if not data or len(data) != nbytes(dtype, count):
        raise NotImplementedError("it takes the count from the data")
    with np.errstate(all="ignore"):
        return quants.dequantize(np.frombuffer(data, np.uint8), _type(dtype))


def ggml_encode(dtype: str, reals: Array) -> bytes:
    if not reals.size:
        raise NotImplementedError("it takes no empty tensor")
    try:
        with np.errstate(all="ignore"):
            return bytes(quants.quantize(reals, _type(dtype)).tobytes())
    except quants.QuantError as error:
        raise ValueError(error) from None
