"""Rounding, as IEEE 754-2019 4.3 has it: find the two neighbours of a number, and pick one."""

from typing import Literal

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.exact import Exact, leading_exponent
from dtype_reference.formats import Format, min_exponent

Rounding = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down"]

# A remainder is a fraction of the step between two neighbours, in units of 2**-64.
HALF = np.uint64(1 << 63)


def divide(number: Exact, step_exponent: Array | int) -> tuple[Array, Array]:
    """|number| in steps of 2**step_exponent: the whole steps (modulo 2**64) and the remainder."""
    # NumPy shifts by 64 or more to zero, and a negative count wraps to such a one.
    shift = step_exponent - number.exponent
    right = shift.view(np.uint64)
    whole = number.significand >> right | number.significand << -right
    # Further right the remainder is under a half, and all that matters is whether it is zero.
    sticky = (shift > 64) & (number.significand != 0)
    return whole, number.significand << 64 - right | sticky


def neighbour_below(number: Exact, fmt: Format) -> tuple[Array, Array]:
    """The code of the greatest value up to |number|, and the remainder.

    Codes rise with their values, so the neighbour above is the next code. They run on past the
    largest as if the exponent had no bound, and down to -1 in a format that has no zero.
    """
    binade = np.maximum(leading_exponent(number), min_exponent(fmt))
    steps, remainder = divide(number, binade - fmt.mantissa_bits)
    # The steps of a normal number include its hidden bit, which adds one to the exponent field.
    field = binade + (fmt.bias - 1)
    return (field << fmt.mantissa_bits) + steps.view(np.int64), remainder


def takes_neighbour_above(
    rounding: Rounding, negative: Array, below: Array, remainder: Array
) -> Array:
    """Whether each magnitude rounds away from zero."""
    if rounding == "nearest-even":
        return np.asarray((remainder > HALF) | (remainder == HALF) & (below & 1 == 1))
    if rounding == "nearest-away":
        return remainder >= HALF
    return np.asarray((remainder != 0) & ~truncates(rounding, negative))


def truncates(rounding: Rounding, negative: Array) -> Array:
    """Whether the mode always moves a number of this sign toward zero."""
    if rounding == "up":
        return negative
    if rounding == "down":
        return ~negative
    return np.full_like(negative, rounding == "toward-zero")
