"""The reference's quantisation of tensors, and the other right ways to round a product."""

from typing import Any

import numpy as np

from dtype_reference.casts.casting import decode, encode
from dtype_reference.dtypes import Array
from dtype_reference.quantization import per_axis


def quantize_tensor(
    dtype: str,
    reals: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
) -> Array:
    arguments = dtype, reals, scales, zero_points, axis, block_size
    return per_axis.quantize_tensor(*arguments, **_unless_usual(real_dtype, scale_dtype))


def _unless_usual(real_dtype: str, scale_dtype: str) -> dict[str, Any]:
    """So that the spec is put to the reference's own defaults too."""
    options = {"real_dtype": real_dtype, "scale_dtype": scale_dtype}
    return {name: own for name, own in options.items() if own not in ("float32", "real")}


def dequantize_tensor(
    dtype: str,
    values: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
    rounds: str = "",
) -> Array:
    def dequantized(codes: Array, factors: Array, zeros: Array, precision: str) -> Array:
        return per_axis.dequantize_tensor(
            dtype, codes, factors, zeros, axis, block_size, **_unless_usual(precision, scale_dtype)
        )

    if not rounds:
        return dequantized(values, scales, zero_points, real_dtype)
    precision = real_dtype if rounds == "difference" else "float32"
    differences = dequantized(values, np.ones_like(scales), zero_points, precision)
    one = 1 if dtype.startswith(("int", "uint")) else int(encode(dtype, 1.0))
    factors = dequantized(np.full_like(values, one), scales, np.zeros_like(zero_points), "float32")
    products = differences.astype(np.float64) * factors
    return decode(real_dtype, encode(real_dtype, products)).astype(np.float32)
