"""ONNX's MatMulInteger and QLinearMatMul. `a` is [M, K], `b` is [N, K], and a result is [M, N]."""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, checked_values, lookup, to_float32
from dtype_reference.integer_matmuls.rescaling import MULTIPLIER_BITS, rescale

OPERAND_DTYPES = ["int8", "uint8", "int4", "uint4"]
# A product is under 2^16, so this many add up exactly in int32, which is quicker than int64.
_RUN = 2**15


def integer_matmul(
    left: str,
    right: str,
    a: ArrayLike,
    b: ArrayLike,
    a_zero_points: ArrayLike,
    b_zero_points: ArrayLike,
) -> Array:
    """The exact sums, as int32. Each matrix has one zero point in all, or one for each row."""
    activations = _less_zero_points(left, a, a_zero_points)
    weights = _less_zero_points(right, b, b_zero_points)
    if activations.shape[1] != weights.shape[1]:
        raise ValueError("the rows of `a` and of `b` must be equally long")
    sums = np.zeros((len(activations), len(weights)), np.int64)
    for start in range(0, weights.shape[1], _RUN):
        run = slice(start, start + _RUN)
        sums += np.einsum("mk,nk->mn", activations[:, run], weights[:, run])
    return checked_values(sums, lookup("int32"))


def requantized_matmul(
    left: str,
    right: str,
    a: ArrayLike,
    b: ArrayLike,
    a_zero_point: int,
    b_zero_points: ArrayLike,
    a_scale: float,
    b_scales: ArrayLike,
    scale: float,
    zero_point: int,
    requantization: str = "float64",
) -> Array:
    """The product as codes of `left`, under `scale` and `zero_point`."""
    sums = integer_matmul(left, right, a, b, [a_zero_point], b_zero_points)
    if np.shape(b_scales) != np.shape(b_zero_points):
        raise ValueError("`b` must have as many scales as zero points")
    sum_scales = to_float32(_checked_scales(a_scale) * _checked_scales(b_scales))
    factors = to_float32(sum_scales / _checked_scales(scale))
    fractions, exponents = np.frexp(factors)
    multipliers = np.ldexp(fractions, MULTIPLIER_BITS).astype(np.int64)
    shifts = MULTIPLIER_BITS - exponents
    return rescale(left, sums, multipliers, shifts, zero_point, requantization)


def _less_zero_points(dtype: str, values: ArrayLike, zero_points: ArrayLike) -> Array:
    if dtype not in OPERAND_DTYPES:
        raise ValueError(f"{dtype!r} is not one of {', '.join(OPERAND_DTYPES)}")
    matrix = checked_values(values, lookup(dtype))
    zeros = checked_values(zero_points, lookup(dtype))
    if matrix.ndim != 2 or zeros.shape not in [(1,), (len(matrix),)]:
        raise ValueError("expected a matrix, with one zero point in all or one for each row")
    return np.asarray(matrix - zeros[:, np.newaxis].astype(np.int32))


def _checked_scales(scales: ArrayLike) -> Array:
    numbers = to_float32(scales)
    if not (np.isfinite(numbers) & (numbers > 0)).all():
        raise ValueError("a scale must be finite and positive")
    return numbers
