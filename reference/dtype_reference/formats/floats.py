"""What a floating-point format is, and what follows from its parameters.

A code is a sign bit, an exponent field and a mantissa field, in that order from the top. A normal
number is 1.mantissa * 2**(field - bias). Field 0 holds zero and the subnormal numbers, which are
0.mantissa * 2**(1 - bias). `specials` says which codes are not finite numbers:

    ieee   The top field is infinity where the mantissa is zero, and NaN elsewhere.
    fn     There is no infinity. NaN has every bit of both fields set.
    fnuz   There is no infinity. The only NaN has the code that -0 would have.
    none   Every code is a finite number.
    inf    There is no NaN. Infinity has every bit of both fields set.
    p3109  As fnuz, or as fn if there is no sign, but the greatest other code is infinity.
    p3109-finite
           As fnuz, or as fn if there is no sign, but overflow gives the largest value and not NaN.
"""

from typing import Any, Literal, NamedTuple

Specials = Literal["ieee", "fn", "fnuz", "none", "inf", "p3109", "p3109-finite"]


class Parameters(NamedTuple):
    exponent_bits: int
    mantissa_bits: int
    bias: int
    specials: Specials
    signed: bool = True
    has_zero: bool = True  # without zero there are no subnormals, and field 0 is like any other
    flushes: bool = False  # there are no subnormals, and every code in field 0 is zero


def _bits(fmt: Parameters) -> int:
    return int(fmt.signed) + fmt.exponent_bits + fmt.mantissa_bits


def _sign_bit(fmt: Parameters) -> int:
    return 1 << (_bits(fmt) - 1) if fmt.signed else 0


def _largest(fmt: Parameters) -> int:
    all_ones = (1 << (fmt.exponent_bits + fmt.mantissa_bits)) - 1
    if fmt.specials == "ieee":
        return all_ones - (1 << fmt.mantissa_bits)
    if fmt.specials == "p3109" and not fmt.signed:
        return all_ones - 2
    if fmt.specials == "p3109-finite" and not fmt.signed:
        return all_ones - 1
    if fmt.specials in ("fn", "inf", "p3109"):
        return all_ones - 1
    return all_ones


def _infinity(fmt: Parameters) -> int | None:
    return _largest(fmt) + 1 if fmt.specials in ("ieee", "inf", "p3109") else None


def _nan(fmt: Parameters) -> int | None:
    if fmt.specials in ("none", "inf"):
        return None
    after_largest = _largest(fmt) + 1
    if fmt.specials == "ieee":
        quiet_bit = 1 << (fmt.mantissa_bits - 1)
        return after_largest | quiet_bit
    if fmt.specials == "p3109":
        return after_largest + 1
    return after_largest


def _nan_is_minus_zero(fmt: Parameters) -> bool:
    return _nan(fmt) == _sign_bit(fmt)


def _min_exponent(fmt: Parameters) -> int:
    return 1 - fmt.bias if fmt.has_zero else -fmt.bias


def _max_exponent(fmt: Parameters) -> int:
    return (_largest(fmt) >> fmt.mantissa_bits) - fmt.bias


# mutmut skips a decorated function, so the properties are made by a call.
_property: Any = property


class Format(Parameters):
    bits: int = _property(_bits)
    sign_bit: int = _property(_sign_bit)  # as a mask; 0 in an unsigned format
    largest: int = _property(_largest)  # the code of the largest finite value
    infinity: int | None = _property(_infinity)  # the code of +infinity
    nan: int | None = _property(_nan)  # the code of the NaN that a cast produces
    nan_is_minus_zero: bool = _property(_nan_is_minus_zero)  # so there is no -0
    min_exponent: int = _property(_min_exponent)  # the smallest normal value is 2 to this power
    max_exponent: int = _property(_max_exponent)  # the exponent of the largest value's field


def finite_limits(fmt: Format) -> tuple[int, int]:
    """The codes of the least and the greatest finite value."""
    least = fmt.sign_bit | fmt.largest if fmt.signed else 0
    return least, fmt.largest
