"""Rounding, as IEEE 754-2019 4.3 has it: find the two neighbours of a number, and pick one.

All of it works on magnitudes, so "below" is nearer to zero and "above" is further from it.
"""

from typing import Literal

import numpy as np

from dtype_reference.casts.exact import Exact, leading_exponent
from dtype_reference.dtypes import Array
from dtype_reference.formats.floats import Format

Rounding = Literal["nearest-even", "nearest-away", "toward-zero", "up", "down"]

# A remainder is a fraction of the step between two neighbours, in units of 2**-64.
HALF = np.uint64(1 << 63)


def neighbour_below(number: Exact, fmt: Format) -> tuple[Array, Array]:
    """The code of the greatest value up to |number|, and the remainder.

    Codes rise with their values, so the neighbour above is the next code. They run on past the
    largest as if the exponent had no bound, and down to -1 in a format that has no zero.
    """
    # The subnormals lie as far apart as the smallest normal values do.
    exponent = np.maximum(leading_exponent(number), fmt.min_exponent)
    steps, remainder = divide(number, exponent - fmt.mantissa_bits)
    # The steps of a normal number include its hidden bit, which adds the last 1 to the field.
    field = exponent + (fmt.bias - 1)
    code = (field << fmt.mantissa_bits) + steps.view(np.int64)
    return code, remainder


def divide(number: Exact, step_exponent: Array | int) -> tuple[Array, Array]:
    """|number| in steps of 2**step_exponent: the whole steps (modulo 2**64) and the remainder."""
    shift = step_exponent - number.exponent
    # A coarser step drops low bits of the significand, and a finer one appends zeros.
    dropped_bits = np.maximum(shift, 0).view(np.uint64)
    appended_bits = np.maximum(-shift, 0).view(np.uint64)
    # NumPy gives zero for a shift by any count outside 0 to 63.
    steps = number.significand >> dropped_bits
    steps <<= appended_bits
    remainder = number.significand << (64 - dropped_bits)
    # A remainder too small for its units is kept as a sticky bit, so that it is not taken for 0.
    sticky = (dropped_bits > 64) & (number.significand != 0)
    remainder[sticky] = 1
    return steps, remainder


def takes_above(rounding: Rounding, negative: Array, below: Array, remainder: Array) -> Array:
    """Whether each magnitude rounds to its neighbour above."""
    if rounding == "nearest-even":
        nearer_above = remainder > HALF
        tie = remainder == HALF
        below_is_odd = (below & 1) == 1
        return np.asarray(nearer_above | (tie & below_is_odd))
    if rounding == "nearest-away":
        return remainder >= HALF
    inexact = remainder != 0
    return np.asarray(inexact & ~truncates(rounding, negative))


def truncates(rounding: Rounding, negative: Array) -> Array:
    """Whether the mode always moves a number of this sign toward zero."""
    if rounding == "up":
        return negative
    if rounding == "down":
        return ~negative
    return np.full_like(negative, rounding == "toward-zero")
