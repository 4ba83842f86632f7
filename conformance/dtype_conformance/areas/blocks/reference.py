"""The reference's block formats, and the other right answers that a decoder may give."""

import numpy as np

import dtype_reference as reference
from dtype_reference.blocks.decoding import element_values
from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, block_of
from dtype_reference.formats.ggml_structs import STRUCTS
from dtype_reference.ggml.encoding import ENCODERS

block_encode = reference.block_encode


def block_decode(
    dtype: str, codes: Array, scales: Array, tensor_scale: float, first: str = "", zeros: str = ""
) -> Array:
    reals = reference.block_decode(dtype, codes, scales, tensor_scale)
    if first:
        block = block_of(dtype)
        elements = element_values(block).astype(np.float32)[codes]
        factors = decode(block.scale, scales).astype(np.float32)
        factors = factors[:, np.arange(codes.shape[1]) // block.size]
        one, other = (elements, factors) if first == "element" else (factors, elements)
        reals = one * np.float32(tensor_scale) * other
    return _with_zeros(reals, zeros)


def ggml_decode(dtype: str, data: bytes, count: int, zeros: str = "") -> Array:
    return _with_zeros(reference.ggml_decode(dtype, data, count), zeros)


def ggml_encode(dtype: str, reals: Array) -> bytes:
    if dtype in STRUCTS and dtype not in ENCODERS:
        raise NotImplementedError("it has only the encoders that have one right answer")
    return reference.ggml_encode(dtype, reals)


def _with_zeros(reals: Array, sign: str) -> Array:
    if sign:
        reals[reals == 0] = -0.0 if sign == "negative" else 0.0
    return reals
