"""Casts among bool, the integers and the floats: read the exact number, and round it once."""

from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.exact import Exact, leading_exponent, read
from dtype_reference.casts.rounding import Rounding, divide, neighbour_below, takes_above, truncates
from dtype_reference.casts.speed import convert_quickly
from dtype_reference.dtypes import Array, DType, checked_values, format_of, limits, lookup
from dtype_reference.formats.floats import Format
from dtype_reference.storage.sizes import element_bytes

Overflow = Literal["nonsaturate", "saturate", "saturate-finite"]
Subnormals = Literal["keep", "flush", "flush-inputs", "flush-results"]


def cast(
    source: str,
    target: str,
    codes: ArrayLike,
    *,
    rounding: Rounding = "nearest-even",
    overflow: Overflow = "nonsaturate",
    subnormals: Subnormals = "keep",
) -> Array:
    """Cast bit patterns of `source` to bit patterns of `target`, in an array of the same shape.

    Past the target's range, "saturate" gives the nearest finite value. "nonsaturate" gives
    infinity, or NaN in a format without one, and wraps an integer. "saturate-finite" saturates
    finite numbers only. A format with neither infinity nor NaN always saturates, as do the finite
    formats of P3109.
    """
    for option, choices in [(rounding, Rounding), (overflow, Overflow), (subnormals, Subnormals)]:
        if option not in get_args(choices):
            raise ValueError(f"{option!r} is not one of {', '.join(get_args(choices))}")
    old, new = lookup(source), lookup(target)
    inputs = checked_values(codes, lookup(f"uint{old.bits}"))
    convert = partial(_convert, old, new, rounding, overflow, subnormals)
    return convert_quickly(convert, old, new, inputs.ravel()).reshape(inputs.shape)


def encode(dtype: str, values: ArrayLike) -> Array:
    """The codes nearest to these numbers, each rounded once from the type that NumPy gives it."""
    numbers = np.asarray(values)
    size = element_bytes(numbers.dtype.name)
    codes = numbers.view(f"{numbers.dtype.byteorder}u{size}")
    return cast(numbers.dtype.name, dtype, codes)


def decode(dtype: str, codes: ArrayLike) -> Array:
    """The numbers that these codes stand for, as float64."""
    return cast(dtype, "float64", codes).view(np.float64)


def _convert(
    source: DType,
    target: DType,
    rounding: Rounding,
    overflow: Overflow,
    subnormals: Subnormals,
    codes: Array,
) -> Array:
    number = read(source, codes)
    if subnormals in ("flush", "flush-inputs"):
        number.significand[number.subnormal] = 0
    if target.kind == "bool":
        return np.asarray((number.significand != 0) | number.nan)
    if target.kind == "float":
        return to_float(number, format_of(target), rounding, overflow, subnormals)
    return _to_integer(number, target, rounding, overflow)


def to_float(
    number: Exact, fmt: Format, rounding: Rounding, overflow: Overflow, subnormals: Subnormals
) -> Array:
    # Round the magnitude, as if the exponent had no upper bound.
    below, remainder = neighbour_below(number, fmt)
    code = below + takes_above(rounding, number.negative, below, remainder)

    # Overflow. A number overflows only if it rounds past the largest value (754, 7.4).
    overflows = (code > fmt.largest) | number.infinite
    rounds_to_largest = truncates(rounding, number.negative) & ~number.infinite
    clamps = _saturates(number, overflow) | rounds_to_largest
    code[overflows] = _overflow_code(fmt)
    code[overflows & clamps] = fmt.largest

    # Underflow. Only a format without zero has numbers under its range.
    if not fmt.has_zero:
        code[code < 0] = _invalid_code(fmt) if overflow == "nonsaturate" else 0
    elif subnormals in ("flush", "flush-results") or fmt.flushes:
        smallest_normal = 1 << fmt.mantissa_bits
        code[code < smallest_normal] = 0

    # NaN, and then the sign.
    negative = number.negative
    if fmt.nan is None:
        # ONNX's choice for fp4 is +largest. The formats' own definition leaves it open.
        code[number.nan] = fmt.largest
        negative = negative & ~number.nan
    else:
        code[number.nan] = fmt.nan
    return _with_sign(code, negative, fmt)


def _overflow_code(fmt: Format) -> int:
    """What a number outside the range becomes, unless it is clamped."""
    if fmt.infinity is not None:
        return fmt.infinity
    if fmt.nan is not None and fmt.specials != "p3109-finite":
        return fmt.nan
    return fmt.largest


def _invalid_code(fmt: Format) -> int:
    """What a number under the range becomes: NaN, or else the value of the least magnitude."""
    return fmt.nan or 0


def _with_sign(magnitude: Array, negative: Array, fmt: Format) -> Array:
    if not fmt.signed:
        rounds_to_zero = (magnitude == 0) & fmt.has_zero
        return np.where(negative & ~rounds_to_zero, _invalid_code(fmt), magnitude)
    if fmt.nan_is_minus_zero:
        negative = negative & (magnitude != 0)  # there is no -0
    sign = negative.astype(np.uint64) << (fmt.bits - 1)
    return np.asarray(sign | magnitude.view(np.uint64))


def _to_integer(number: Exact, target: DType, rounding: Rounding, overflow: Overflow) -> Array:
    below, remainder = divide(number, 0)
    magnitude = below + takes_above(rounding, number.negative, below, remainder)
    # No standard says what a NaN or an unsaturated infinity becomes. Here it is zero.
    magnitude[number.nan | number.infinite] = 0

    clamps = _saturates(number, overflow) & ~number.nan
    if clamps.any():
        low, high = limits(target)
        limit = np.where(number.negative, np.uint64(-low), np.uint64(high))
        past_64_bits = leading_exponent(number) >= 64
        overflows = (magnitude > limit) | past_64_bits | number.infinite
        magnitude = np.where(overflows & clamps, limit, magnitude)

    # What was not clamped wraps: the code is the low bits.
    twos_complement = np.where(number.negative, -magnitude, magnitude)
    return twos_complement & np.uint64((1 << target.bits) - 1)


def _saturates(number: Exact, overflow: Overflow) -> Array:
    if overflow == "saturate-finite":
        return ~number.infinite
    return np.full_like(number.infinite, overflow == "saturate")
