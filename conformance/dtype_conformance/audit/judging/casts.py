"""Name the cast that made one tensor of plain numbers from another."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.pairing.views import View
from dtype_reference import cast, decode, encode
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import Array, format_of, lookup

# A mask may hold the least float32 in place of an infinity.
MASK = 2.0**126
_EXPONENT_BITS = np.uint32(0x7F80_0000)


class Way(NamedTuple):
    dtype: str
    rounding: Rounding


_ROUNDINGS: tuple[Rounding, ...] = "nearest-even", "toward-zero"
NARROWER = [
    Way(dtype, rounding)
    for dtype in ("float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2")
    for rounding in _ROUNDINGS
]


class Range(NamedTuple):
    mantissa_bits: int
    least_normal: float
    largest: float


@cache
def _range(dtype: str) -> Range:
    format = format_of(lookup(dtype))
    largest = float(decode(dtype, [format.largest])[0])
    return Range(format.mantissa_bits, 2.0**format.min_exponent, largest)


def is_float(dtype: str) -> bool:
    return lookup(dtype).kind == "float"


def is_plain_cast(view: View) -> bool:
    """Whether the source's numbers were cast as they are, with no arithmetic on the way."""
    is_computed = view.shift or view.negative_exp or view.column_factors is not None
    return not is_computed and not any(sheet.tensor.precision for sheet in view.sheets)


def step(dtype: str, source: Array) -> Array:
    """The distance between the two values of the dtype on either side of each number."""
    if not is_float(dtype):
        return np.zeros_like(source)
    own = _range(dtype)
    if source.dtype == np.float32:
        powers = (source.view(np.uint32) & _EXPONENT_BITS).view(np.float32)
    else:
        _, exponents = np.frexp(source)
        powers = np.ldexp((source != 0).astype(source.dtype), exponents - 1)
    return np.asarray(np.maximum(powers, own.least_normal) * 2.0**-own.mantissa_bits)


def is_flushed(dtype: str, values: Array, source: Array) -> Array:
    least = _range(dtype).least_normal if is_float(dtype) else 0
    return np.asarray((values == 0) & (np.abs(source) < least))


def is_overflowed(dtype: str, values: Array, source: Array) -> Array:
    largest = _range(dtype).largest if is_float(dtype) else np.inf
    is_at_the_end = np.isnan(values) | (values * np.sign(source) >= largest)
    return np.asarray((np.abs(source) > largest) & is_at_the_end)


def is_infinite_in_both(dtype: str, values: Array, source: Array) -> Array:
    return np.asarray(~(np.abs(source) < MASK) & is_overflowed(dtype, values, source))


def roundings(
    dtype: str, values: Array, source: Array, wrong: Array
) -> Iterator[tuple[str, Array]]:
    """Which elements were rounded in each way. Those of no way are exact or wrong."""
    inexact = (values != source) & (np.abs(source) < MASK)
    overflowed = wrong & is_overflowed(dtype, values, source)
    yield "overflowed", overflowed
    steps = np.abs(values - source) / step(dtype, source)
    yield "nearest", inexact & ~wrong & (steps <= 0.5)
    rest = inexact & ~wrong & (steps > 0.5)
    if rest.any():
        yield "flushed", rest & (steps >= 1)
        is_inward = np.abs(values) < np.abs(source)
        yield "truncated", rest & (steps < 1) & is_inward & (values != 0)
        yield "underflowed", rest & (steps < 1) & (values == 0)
        yield "away", rest & ~is_inward


def name_of(counts: Counter[str]) -> str:
    """The cast of a whole tensor, from the count of each way."""
    if counts["overflowed"]:
        return "overflowed"
    if counts["flushed"]:
        return "flushed"
    if counts["away"]:
        return "to a neighbour"
    if counts["truncated"]:
        # Truncation misses the nearest value half the time, and double rounding seldom.
        return "truncated" if 4 * counts["truncated"] >= counts["nearest"] else "to a neighbour"
    if counts["underflowed"]:
        return "flushed"
    return "nearest" if counts["nearest"] else "exact"


def went_by(way: Way, dtype: str, values: Array, source: Array) -> bool:
    """Whether every one of these numbers was first cast to a narrower dtype."""
    if way.dtype == dtype or not is_float(dtype) or source.itemsize > 8:
        return False
    finite = np.abs(source) < MASK
    codes = source[finite].view(f"u{source.itemsize}")
    between = decode(way.dtype, cast(source.dtype.name, way.dtype, codes, rounding=way.rounding))
    return np.array_equal(decode(dtype, encode(dtype, between)), values[finite], equal_nan=True)
