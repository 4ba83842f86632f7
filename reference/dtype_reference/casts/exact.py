"""What codes mean: every dtype reads into one exact form.

No step depends on the host's rounding mode or on its flush-to-zero setting.
"""

from typing import NamedTuple

import numpy as np

from dtype_reference.casts.speed import top_bit
from dtype_reference.dtypes import Array, DType, format_of, sign_extend
from dtype_reference.formats.floats import Format

_UNDER_EVERY_FORMAT = -(2**31)


class Exact(NamedTuple):
    """Numbers as ±significand * 2**exponent, except where `infinite` or `nan` is set."""

    negative: Array
    significand: Array  # uint64
    exponent: Array  # int64
    infinite: Array
    nan: Array
    subnormal: Array


def read(dtype: DType, codes: Array) -> Exact:
    """The numbers that a flat array of unsigned codes stands for."""
    if dtype.kind == "float":
        return _read_float(format_of(dtype), codes)
    if dtype.kind == "bool":
        return _read_integer(codes != 0)
    if dtype.kind == "signed":
        return _read_integer(sign_extend(codes, dtype.bits))
    return _read_integer(codes)


def leading_exponent(number: Exact) -> Array:
    """floor(log2(|number|)). For zero, less than the exponent of any format."""
    exponents = number.exponent + top_bit(number.significand)
    exponents[number.significand == 0] = _UNDER_EVERY_FORMAT
    return np.asarray(exponents)


def _read_integer(values: Array) -> Exact:
    negative = values < 0
    twos_complement = values.astype(np.uint64)
    magnitude = np.where(negative, -twos_complement, twos_complement)
    exponent = np.zeros(values.size, np.int64)
    never = np.zeros_like(negative)
    return Exact(negative, magnitude, exponent, infinite=never, nan=never, subnormal=never)


def _read_float(fmt: Format, codes: Array) -> Exact:
    sign = codes & fmt.sign_bit
    negative = sign != 0
    magnitude = codes ^ sign
    field = magnitude >> fmt.mantissa_bits
    hidden_bit = 1 << fmt.mantissa_bits
    mantissa = magnitude & (hidden_bit - 1)

    significand = hidden_bit | mantissa
    subnormal = np.zeros_like(negative)
    if fmt.has_zero:
        # Zero and the subnormals have no hidden bit, and the exponent of field 1.
        under_normal = field == 0
        significand[under_normal] = mantissa[under_normal]
        field[under_normal] = 1
        subnormal = under_normal & (mantissa != 0)
    if fmt.flushes:
        significand[subnormal] = 0
    exponent = field.astype(np.int64) - (fmt.bias + fmt.mantissa_bits)

    infinite = np.zeros_like(negative) if fmt.infinity is None else magnitude == fmt.infinity
    nan = (magnitude > fmt.largest) & ~infinite
    if fmt.nan_is_minus_zero:
        nan = codes == fmt.nan
    return Exact(negative, significand.astype(np.uint64), exponent, infinite, nan, subnormal)
