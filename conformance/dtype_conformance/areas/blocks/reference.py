"""The reference's block formats, and the other right answers that a decoder may give."""

import numpy as np

from dtype_reference import block_encoding, blocks, ggml, ggml_encoding
from dtype_reference.casts import decode
from dtype_reference.dtypes import Array, block_of, layout_of

block_encode = block_encoding.block_encode


def block_decode(
    dtype: str, codes: Array, scales: Array, tensor_scale: float, first: str = "", zeros: str = ""
) -> Array:
    reals = blocks.block_decode(dtype, codes, scales, tensor_scale)
    if first:
        block = block_of(dtype)
        elements = blocks.element_values(block, codes).astype(np.float32)
        factors = decode(block.scale, scales).astype(np.float32)
        factors = factors[:, np.arange(codes.shape[1]) // block.size]
        one, other = (elements, factors) if first == "element" else (factors, elements)
        reals = one * np.float32(tensor_scale) * other
    return _with_zeros(reals, zeros)


def ggml_decode(dtype: str, data: bytes, count: int, zeros: str = "") -> Array:
    return _with_zeros(ggml.ggml_decode(dtype, data, count), zeros)


def ggml_encode(dtype: str, reals: Array) -> bytes:
    if layout_of(dtype) and dtype not in ggml_encoding.ENCODERS:
        raise NotImplementedError("it does not search for scales")
    return ggml_encoding.ggml_encode(dtype, reals)


def _with_zeros(reals: Array, sign: str) -> Array:
    if sign:
        reals[reals == 0] = -0.0 if sign == "negative" else 0.0
    return reals
