"""A code as people think of it: its exact value and its neighbours."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dtype_reference import cast
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import code_type, lookup


class Neighbours(NamedTuple):
    below: int
    above: int
    position: Fraction  # of the number, from 0 at `below` to 1 at `above`

    @property
    def words(self) -> str:
        past = self.position - Fraction(1, 2)
        if not past:
            return "exactly halfway between its neighbours"
        if abs(past) < Fraction(1, 100):
            side = "above" if past > 0 else "below"
            return (
                f"just {side} the midpoint of its neighbours, by {float(abs(past)):.2g} of a step"
            )
        side, gap = ("upper", 1 - self.position) if past > 0 else ("lower", self.position)
        return f"{float(gap):.2g} of a step from its {side} neighbour"


def exact_value(dtype: str, code: int) -> Fraction | None:
    """The number that a code stands for, unless it is an infinity or a NaN."""
    number = read(lookup(dtype), np.array([code], code_type(lookup(dtype))))
    if number.nan[0] or number.infinite[0]:
        return None
    magnitude = int(number.significand[0]) * Fraction(2) ** int(number.exponent[0])
    return -magnitude if number.negative[0] else magnitude


def neighbours(source: str, target: str, code: int) -> Neighbours | None:
    """The two finite values of `target` that this number lies strictly between, if there are."""
    ways: tuple[Rounding, ...] = "down", "up"
    below, above = (
        int(cast(source, target, [code], rounding=way, overflow="saturate")[0]) for way in ways
    )
    low, high = exact_value(target, below), exact_value(target, above)
    number = exact_value(source, code)
    if low is None or high is None or number is None or not low < number < high:
        return None
    return Neighbours(below, above, (number - low) / (high - low))
