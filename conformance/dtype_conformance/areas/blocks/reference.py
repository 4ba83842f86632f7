"""The reference's block formats, and the other right answers that a decoder may give."""

import numpy as np

import dtype_reference as reference
from dtype_conformance.areas.blocks.roundings import Arithmetic
from dtype_reference.dtypes import Array
from dtype_reference.formats.ggml_structs import STRUCTS
from dtype_reference.ggml.encoding import ENCODERS


def block_decode(
    dtype: str,
    codes: Array,
    scales: Array,
    tensor_scale: float,
    real_dtype: str = "float32",
    first: str = "",
    rounds: str = "",
    zeros: str = "",
) -> Array:
    reals = reference.block_decode(dtype, codes, scales, tensor_scale, real_dtype)
    if first or rounds:
        arithmetic = Arithmetic(real_dtype, first, rounds.split())
        with np.errstate(all="ignore"):
            reals = arithmetic.block_decode(dtype, codes, scales, tensor_scale)
    return _with_zeros(reals, zeros)


def block_encode(
    dtype: str,
    reals: Array,
    recipe: str | None = None,
    real_dtype: str = "float32",
    tensor_scale: float = 0.0,
) -> tuple[Array, Array, float]:
    """`reals` already are numbers of `real_dtype`, and every recipe works in float32."""
    given = tensor_scale or None
    return reference.block_encode(dtype, reals, recipe=recipe, tensor_scale=given)


def ggml_decode(
    dtype: str,
    data: bytes,
    count: int,
    real_dtype: str = "float32",
    first: str = "",
    rounds: str = "",
    zeros: str = "",
) -> Array:
    reals = reference.ggml_decode(dtype, data, count, real_dtype)
    if first or rounds:
        with np.errstate(all="ignore"):
            reals = Arithmetic(real_dtype, first, rounds.split()).ggml_decode(dtype, data, count)
    return _with_zeros(reals, zeros)


def ggml_encode(dtype: str, reals: Array) -> bytes:
    if dtype in STRUCTS and dtype not in ENCODERS:
        raise NotImplementedError("it has only the encoders that have one right answer")
    return reference.ggml_encode(dtype, reals)


def _with_zeros(reals: Array, sign: str) -> Array:
    if sign:
        reals[reals == 0] = -0.0 if sign == "negative" else 0.0
    return reals
