"""Casts among bool, the integers and the floats: read the exact number, and round it once."""

from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, DType, checked_codes, code_type, limits, lookup
from dtype_reference.exact import Exact, leading_exponent, read
from dtype_reference.formats import FORMATS, Format, has_negative_zero
from dtype_reference.rounding import (
    Rounding,
    divide,
    neighbour_below,
    takes_neighbour_above,
    truncates,
)
from dtype_reference.sizes import element_bytes
from dtype_reference.tables import LONGEST_TABLE, by_table, sticky_bits

Overflow = Literal["nonsaturate", "saturate", "saturate-finite"]
Subnormals = Literal["keep", "flush", "flush-inputs", "flush-results"]

# Small enough that the working arrays stay in the processor's cache.
CHUNK = 1 << 14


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
    finite numbers only. A format with neither infinity nor NaN always saturates.
    """
    for option, choices in (rounding, Rounding), (overflow, Overflow), (subnormals, Subnormals):
        if option not in get_args(choices):
            raise ValueError(f"{option!r} is not one of {', '.join(get_args(choices))}")
    bits = lookup(source).bits
    inputs = checked_codes(codes, lookup(f"uint{bits}"))
    convert = partial(_convert, source, target, rounding, overflow, subnormals)
    sticky = sticky_bits(source, target)
    if sticky is not None and inputs.size >= LONGEST_TABLE:
        convert = partial(by_table, convert, bits, sticky)
    return convert(inputs.ravel()).reshape(inputs.shape)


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
    source: str,
    target: str,
    rounding: Rounding,
    overflow: Overflow,
    subnormals: Subnormals,
    codes: Array,
) -> Array:
    new = lookup(target)
    results = np.empty(codes.size, code_type(new))
    for start in range(0, codes.size, CHUNK):
        number = read(source, codes[start : start + CHUNK])
        if subnormals in ("flush", "flush-inputs"):
            number.significand[number.subnormal] = 0
        if new.kind == "bool":
            chunk = (number.significand != 0) | number.nan
        elif new.kind == "float":
            chunk = _to_float(number, FORMATS[target], rounding, overflow, subnormals)
        else:
            chunk = _to_integer(number, new, rounding, overflow)
        results[start : start + CHUNK] = chunk
    return results


def _to_float(
    number: Exact, fmt: Format, rounding: Rounding, overflow: Overflow, subnormals: Subnormals
) -> Array:
    below, remainder = neighbour_below(number, fmt)
    code = below + takes_neighbour_above(rounding, number.negative, below, remainder)
    if fmt.has_zero and subnormals in ("flush", "flush-results"):
        code[code >> fmt.mantissa_bits == 0] = 0

    # Rounding comes first: a number overflows only if it rounds past the largest (754, 7.4).
    # The code after the largest is infinity, or else NaN, in a format that has either.
    clamps = _saturates(number, overflow) | truncates(rounding, number.negative) & ~number.infinite
    code[number.infinite] = fmt.largest + 1
    code = np.minimum(code, fmt.largest) + ((code > fmt.largest) & ~clamps & (fmt.nan is not None))
    if fmt.nan is None:
        # ONNX's choice for fp4. The formats' own definition leaves it open.
        code[number.nan] = fmt.largest
        return _with_sign(code, number.negative & ~number.nan, fmt)

    code[code < 0] = fmt.nan if overflow == "nonsaturate" else 0
    code[number.nan if fmt.sign_bit else number.nan | number.negative] = fmt.nan
    return _with_sign(code, number.negative, fmt)


def _with_sign(magnitude: Array, negative: Array, fmt: Format) -> Array:
    if not has_negative_zero(fmt):
        negative = negative & (magnitude != 0)
    return magnitude.view(np.uint64) | negative * np.uint64(fmt.sign_bit)


def _to_integer(number: Exact, integer: DType, rounding: Rounding, overflow: Overflow) -> Array:
    below, remainder = divide(number, 0)
    magnitude = below + takes_neighbour_above(rounding, number.negative, below, remainder)
    # No standard says what a NaN or an unsaturated infinity becomes. Here it is zero.
    magnitude[number.nan | number.infinite] = 0

    low, high = limits(integer)
    limit = np.where(number.negative, np.uint64(-low), np.uint64(high))
    past_range = (magnitude > limit) | (leading_exponent(number) >= 64) | number.infinite
    magnitude = np.where(past_range & ~number.nan & _saturates(number, overflow), limit, magnitude)
    return np.where(number.negative, -magnitude, magnitude) & np.uint64((1 << integer.bits) - 1)


def _saturates(number: Exact, overflow: Overflow) -> Array:
    if overflow == "saturate-finite":
        return ~number.infinite
    return np.full_like(number.infinite, overflow == "saturate")
