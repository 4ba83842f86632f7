"""The reference's integer products, and the bound that every right recipe keeps to."""

from typing import Any

import numpy as np

from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.integer_matmuls import products, rescaling

integer_matmul = products.integer_matmul
# A few roundings in float32, of the factor and of the product, move a number by less than this.
_FLOAT32_SHARE = 2.0**-21


def requantized_matmul(*arguments: Any, requantization: str = "any", edge: str = "") -> Array:
    if requantization != "any" or not edge:
        return products.requantized_matmul(*arguments, **_unless_any(requantization))
    left, right, a, b, a_zero_point, b_zero_points, a_scale, b_scales, scale, zero_point = arguments
    sums = integer_matmul(left, right, a, b, [a_zero_point], b_zero_points)
    factors = float(a_scale) * b_scales.astype(np.float64) / float(scale)
    return _at_the_edge(edge, left, sums, factors, zero_point)


def rescale(*arguments: Any, requantization: str = "any", edge: str = "") -> Array:
    if requantization != "any" or not edge:
        return rescaling.rescale(*arguments, **_unless_any(requantization))
    target, sums, multiplier, shift, zero_point = arguments
    return _at_the_edge(edge, target, sums, np.float64(multiplier / 2**shift), zero_point)


def _unless_any(requantization: str) -> dict[str, Any]:
    """So that the spec is put to the reference's own default too."""
    return {} if requantization == "any" else {"requantization": requantization}


def _at_the_edge(edge: str, target: str, sums: Array, factors: Any, zero_point: int) -> Array:
    """In a target of up to 16 bits, no code lies between the two edges."""
    reals = sums * factors
    # Only a factor under a half is rounded twice. The first rounding is finer than one unit of sum.
    first_rounding = np.where(factors < 0.5, np.minimum(factors, 0.25), 0)
    reach = 0.5 + first_rounding + _FLOAT32_SHARE * (np.abs(reals) + abs(zero_point))
    rounded = np.ceil(reals - reach) if edge == "least" else np.floor(reals + reach)
    return np.asarray(np.clip(rounded + zero_point, *limits(lookup(target))), np.int64)
