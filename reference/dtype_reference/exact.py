"""What codes mean: every dtype reads into one exact form, with integer arithmetic alone.

No step depends on the host's floating-point conversions or on its flush-to-zero setting.
"""

from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import Array, lookup, sign_extend
from dtype_reference.formats import FORMATS, Format, has_negative_zero


class Exact(NamedTuple):
    """Numbers as ±significand * 2**exponent, except where `infinite` or `nan` is set."""

    negative: Array
    significand: Array  # uint64
    exponent: Array  # int64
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
    """floor(log2(|number|)). For zero, less than the exponent of any format."""
    # A float64's exponent field finds the top bit. Clearing each bit under a set bit first stops
    # the conversion from rounding up to the next power of two.
    sparse = number.significand & ~(number.significand >> 1)
    return np.asarray((sparse.astype(np.float64).view(np.int64) >> 52) - 1023 + number.exponent)


def _read_integer(values: Array) -> Exact:
    negative = values < 0
    wrapped = values.astype(np.uint64)
    never = np.zeros_like(negative)
    magnitude = np.where(negative, -wrapped, wrapped)
    return Exact(negative, magnitude, never.astype(np.int64), never, never, never)


def _read_float(fmt: Format, codes: Array) -> Exact:
    sign = codes & fmt.sign_bit
    magnitude = codes ^ sign
    field = magnitude >> fmt.mantissa_bits
    mantissa = magnitude - (field << fmt.mantissa_bits)
    normal = field >= fmt.has_zero
    infinite = (magnitude == fmt.largest + 1) & (fmt.infinity is not None)
    nan = (magnitude > fmt.largest) & ~infinite if has_negative_zero(fmt) else codes == fmt.nan
    hidden_bit = normal.astype(codes.dtype) << fmt.mantissa_bits
    return Exact(
        negative=sign != 0,
        significand=(hidden_bit | mantissa).astype(np.uint64),
        # A subnormal has the exponent of field 1.
        exponent=(field | ~normal).astype(np.int64) - (fmt.bias + fmt.mantissa_bits),
        infinite=infinite,
        nan=nan,
        subnormal=~normal & (mantissa != 0),
    )
