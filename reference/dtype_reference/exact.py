"""What codes mean: every dtype reads into one exact form, with integer arithmetic alone.

No step depends on the host's floating-point conversions or on its flush-to-zero setting.
"""

from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import Array, lookup, sign_extend
from dtype_reference.formats import FORMATS, Format, has_negative_zero, min_exponent


class Exact(NamedTuple):
    """Numbers as ±significand * 2**exponent, except where `infinite` or `nan` is set."""

    negative: Array
    significand: Array  # uint64
    exponent: Array  # int32
    infinite: Array
    nan: Array
    subnormal: Array


def read(dtype: str, codes: Array) -> Exact:
    """The numbers that a flat array of unsigned codes stands for."""
    element = lookup(dtype)
    if element.kind == "float":
        return _read_float(FORMATS[dtype], codes)
    if element.kind == "bool":
        return _read_integer(codes != 0)
    if element.kind == "signed":
        return _read_integer(sign_extend(codes, element.bits))
    return _read_integer(codes)


def leading_exponent(number: Exact) -> Array:
    """floor(log2(|number|)), for a number that is not zero."""
    # Clearing each bit under a set bit keeps the top one, and stops the conversion to float64
    # from rounding up to the next power of two.
    sparse = number.significand & ~(number.significand >> 1)
    _, bit_length = np.frexp(sparse.astype(np.float64))
    return np.asarray(number.exponent + bit_length - 1)


def _read_integer(values: Array) -> Exact:
    negative = values < 0
    wrapped = values.astype(np.uint64)
    never = np.zeros_like(negative)
    magnitude = np.where(negative, -wrapped, wrapped)
    return Exact(negative, magnitude, never.astype(np.int32), never, never, never)


def _read_float(fmt: Format, codes: Array) -> Exact:
    sign = codes & fmt.sign_bit
    magnitude = codes ^ sign
    field = (magnitude >> fmt.mantissa_bits).astype(np.int32)
    mantissa = (magnitude & (1 << fmt.mantissa_bits) - 1).astype(np.uint64)
    normal = field - fmt.bias >= min_exponent(fmt)
    infinite = np.zeros_like(normal) if fmt.infinity is None else magnitude == fmt.infinity
    nan = (magnitude > fmt.largest) & ~infinite if has_negative_zero(fmt) else codes == fmt.nan
    return Exact(
        negative=sign != 0,
        significand=normal.astype(np.uint64) << fmt.mantissa_bits | mantissa,
        exponent=np.maximum(field - fmt.bias, min_exponent(fmt)) - fmt.mantissa_bits,
        infinite=infinite,
        nan=nan,
        subnormal=~normal & (mantissa != 0),
    )
