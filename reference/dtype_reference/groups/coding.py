"""Encode and decode groups, in which a number comes back as value * scale + offset.

The values of a float dtype are its codes.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import cast, decode
from dtype_reference.dtypes import Array, DType, checked_values, limits, lookup, to_float32
from dtype_reference.groups.cutting import reduced, spread
from dtype_reference.quantization.per_axis import rounded_to
from dtype_reference.quantization.pieces import in_pieces

_FLOAT8 = "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"


def group_encode(
    dtype: str, reals: ArrayLike, group_shape: Sequence[int]
) -> tuple[Array, Array, Array]:
    """The values, scales and offsets. An unsigned dtype is min-max, and any other is symmetric."""
    element = _lookup_grouped(dtype)
    numbers = to_float32(reals)
    least = reduced(np.minimum, numbers, group_shape)
    greatest = reduced(np.maximum, numbers, group_shape)
    if element.kind == "unsigned":
        offsets = least
        spans = greatest - least
    else:
        offsets = np.zeros_like(least)
        spans = np.maximum(np.abs(least), np.abs(greatest))
    if not np.isfinite(spans).all():
        raise ValueError("the numbers must be finite")
    scales = to_float32(spans / largest_value(element))
    divisors = np.where(scales == 0, np.inf, scales)

    def nearest_value(number: Array, divisor: Array, offset: Array) -> Array:
        quotient = (number - offset) / divisor
        if element.kind == "float":
            return cast("float64", dtype, quotient.view(np.uint64), overflow="saturate")
        return np.asarray(np.rint(quotient).clip(*limits(element)))

    parameters = [spread(own, numbers.shape, group_shape) for own in (divisors, offsets)]
    values = in_pieces(nearest_value, np.int64, numbers, *parameters)
    return values, scales.astype(np.float32), offsets.astype(np.float32)


def group_decode(
    dtype: str,
    values: ArrayLike,
    scales: ArrayLike,
    offsets: ArrayLike,
    group_shape: Sequence[int],
    real_dtype: str = "float32",
) -> Array:
    """The product and the sum are each rounded to float32, and the result to `real_dtype`."""
    element = _lookup_grouped(dtype)
    numbers = decode(dtype, values) if element.kind == "float" else checked_values(values, element)

    def real(number: Array, scale: Array, offset: Array) -> Array:
        product = to_float32(number * scale)
        return rounded_to(real_dtype, product + offset)

    parameters = [spread(to_float32(own), numbers.shape, group_shape) for own in (scales, offsets)]
    return in_pieces(real, np.float32, numbers, *parameters)


def largest_value(element: DType) -> float:
    if element.format:
        return float(decode(element.name, element.format.largest))
    return limits(element)[1]


def _lookup_grouped(name: str) -> DType:
    element = lookup(name)
    is_integer = name.startswith(("int", "uint"))
    if not (2 <= element.bits <= 8 if is_integer else name in _FLOAT8):
        raise ValueError(f"groups hold integers of 2 to 8 bits or {', '.join(_FLOAT8)}, not {name}")
    return element
