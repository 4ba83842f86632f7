"""The operations of IEEE 754-2019 5.4.1 before their result is rounded, in integers.

An operand has at most 16 significant bits. A result that has too many to hold is cut short, and its
last bit is set if anything was lost. It keeps at least two bits more than any format here, so it
rounds as the exact number would. float64 cannot stand in for this: it rounds an fma twice, and a
defined format may lie outside its range.
"""

from functools import partial

import numpy as np

from dtype_reference.casts import rounding
from dtype_reference.casts.exact import Exact, leading_exponent
from dtype_reference.dtypes import Array

MOST_BITS = 16
# A sum keeps this many bits under the top bit of its larger term.
_SUM_BITS = 60
# The zeros that are appended to a dividend, and to a radicand. float64 holds that radicand, and its
# square root is close enough to have the right whole part.
_DIVIDEND_BITS, _RADICAND_BITS = 46, 34
# It makes the exponent of any format positive.
_EXPONENT_OFFSET = 2**20


def negative(a: Exact) -> Exact:
    return a._replace(negative=~a.negative)


def absolute(a: Exact) -> Exact:
    return a._replace(negative=np.zeros_like(a.negative))


def add(a: Exact, b: Exact, rounds_down: bool) -> Exact:
    exponent = np.maximum(leading_exponent(a), leading_exponent(b)) - _SUM_BITS
    total = _in_steps(a, exponent) + _in_steps(b, exponent)
    # Terms of opposite signs cancel to +0, unless the rounding is down (6.3).
    zero_sign = a.negative | b.negative if rounds_down else a.negative & b.negative
    sign = np.where(total == 0, zero_sign, total < 0)
    sign = np.where(a.infinite, a.negative, sign)
    sign = np.where(b.infinite, b.negative, sign)
    invalid = a.infinite & b.infinite & (a.negative != b.negative)
    magnitude = np.abs(total).view(np.uint64)
    return _result(sign, magnitude, exponent, a.infinite | b.infinite, a.nan | b.nan | invalid)


def multiply(a: Exact, b: Exact) -> Exact:
    sign = a.negative ^ b.negative
    product = a.significand * b.significand
    infinite = a.infinite | b.infinite
    invalid = infinite & (product == 0)
    return _result(sign, product, a.exponent + b.exponent, infinite, a.nan | b.nan | invalid)


def divide(a: Exact, b: Exact) -> Exact:
    by_zero = b.significand == 0
    quotient, rest = np.divmod(a.significand << _DIVIDEND_BITS, b.significand | by_zero)
    quotient |= rest != 0
    quotient[b.infinite] = 0
    exponent = a.exponent - b.exponent - _DIVIDEND_BITS
    invalid = (a.infinite & b.infinite) | (by_zero & (a.significand == 0))
    nan = a.nan | b.nan | invalid
    return _result(a.negative ^ b.negative, quotient, exponent, a.infinite | by_zero, nan)


def sqrt(a: Exact) -> Exact:
    half_exponent, odd = np.divmod(a.exponent - _RADICAND_BITS, 2)
    radicand = a.significand << (_RADICAND_BITS + odd).view(np.uint64)
    root = np.sqrt(radicand).astype(np.uint64)
    root |= root * root != radicand
    invalid = a.negative & (a.significand != 0)
    return _result(a.negative, root, half_exponent, a.infinite, a.nan | invalid)


def minimum(a: Exact, b: Exact) -> Exact:
    """As in 9.6: a NaN wins, and -0 is less than +0."""
    lead = rank(b) - rank(a)
    takes_a = np.where(lead == 0, a.negative, lead > 0)
    least = Exact._make(map(partial(np.where, takes_a), a, b))
    return least._replace(nan=a.nan | b.nan)


def maximum(a: Exact, b: Exact) -> Exact:
    return negative(minimum(negative(a), negative(b)))


def rank(a: Exact) -> Array:
    """Integers in the order of the operands. Both zeros have the same one."""
    magnitude = ((a.exponent + _EXPONENT_OFFSET) << MOST_BITS) | a.significand.view(np.int64)
    magnitude[a.significand == 0] = 0
    return _signed(a, magnitude)


def _in_steps(a: Exact, step_exponent: Array) -> Array:
    steps, remainder = rounding.divide(a, step_exponent)
    magnitude = (steps | (remainder != 0)).view(np.int64)
    return _signed(a, magnitude)


def _signed(a: Exact, magnitude: Array) -> Array:
    return np.where(a.negative, -magnitude, magnitude)


def _result(sign: Array, significand: Array, exponent: Array, infinite: Array, nan: Array) -> Exact:
    return Exact(sign, significand, exponent, infinite, nan, subnormal=np.zeros_like(nan))
