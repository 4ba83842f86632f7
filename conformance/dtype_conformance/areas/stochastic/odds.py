"""Which ways of rounding with a few random bits the observed draws are consistent with."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.stochastic.draws import Draws
from dtype_reference.dtypes import Array

# The chance that the draws of one call rule out the way in which they were really made.
FALSE_ALARM = 1e-14
MOST_BITS = 32


class Scheme(NamedTuple):
    bits: int
    variant: str  # of P3109's interim report 4.0, section 4.7.4

    def chances(self, fractions: Array) -> Array:
        """For how many values of the random bits each input rounds away from zero."""
        scaled = np.ldexp(fractions, self.bits)
        if self.variant == "A":
            return np.asarray(np.floor(scaled))
        return np.asarray(np.floor(scaled + 0.5) if self.variant == "B" else np.rint(scaled))

    def bias(self, dropped_bits: int) -> float:
        """The mean error of a magnitude, in steps, over inputs that have so many more bits."""
        if dropped_bits <= self.bits or self.variant == "C":
            return 0.0
        half_a_unit = 2.0 ** -(dropped_bits + 1)
        return half_a_unit - 2.0 ** -(self.bits + 1) if self.variant == "A" else half_a_unit


IDEAL = Scheme(MOST_BITS, "C")


def fitting_schemes(draws: Draws, least_bits: int = 1) -> list[Scheme]:
    """Those that the draws do not rule out, with the fewest bits first."""
    schemes = [Scheme(bits, v) for bits in range(least_bits, MOST_BITS + 1) for v in "CBA"]
    aways = draws.aways
    return [scheme for scheme in schemes if fits(scheme, draws, aways)]


def surprise(probabilities: Array, aways: Array, counts: Array) -> Array:
    """By Chernoff's bound, a count at least so far to its side has a chance under e**-this."""
    total = np.zeros(counts.size)
    for seen, expected in (aways, probabilities), (counts - aways, 1 - probabilities):
        with np.errstate(all="ignore"):
            total += np.where(seen > 0, seen * np.log(seen / (counts * expected)), 0)
    return total


def fits(scheme: Scheme, draws: Draws, aways: Array) -> bool:
    """Each run is tested on both sides, and so is their sum, by Hoeffding's bound."""
    limit = math.log(2 * (draws.counts.size + 1) / FALSE_ALARM)
    probabilities = np.ldexp(scheme.chances(draws.fractions), -scheme.bits)
    excess = aways.sum() - (probabilities * draws.counts).sum()
    if 2 * excess**2 / draws.counts.sum() > limit:
        return False
    return bool((surprise(probabilities, aways, draws.counts) <= limit).all())
