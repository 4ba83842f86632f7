"""Which ways of rounding with a few random bits the observed draws are consistent with."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.stochastic.draws import Draws
from dtype_reference.dtypes import Array

# The chance that the draws of one call rule out the way in which they were really made.
FALSE_ALARM = 1e-14
MOST_BITS = 32
# The chance that a bias is outside the bounds that are given for it.
_OUT_OF_BOUNDS = 1e-9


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
    return [scheme for scheme in _schemes(least_bits) if fits(scheme, draws)]


def is_near_a_fit(draws: Draws, least_bits: int) -> bool:
    """Whether other draws of the same cast might fit: these stray under twice as far as may be."""
    return any(fits(scheme, draws, leeway=2) for scheme in _schemes(least_bits))


def _schemes(least_bits: int) -> list[Scheme]:
    return [Scheme(bits, variant) for bits in range(least_bits, MOST_BITS + 1) for variant in "CBA"]


def bias_bounds(draws: Draws) -> dict[str, tuple[float, float]]:
    """How far the true odds lie from the fractions in each direction, by Hoeffding's bound."""
    excess = draws.aways / draws.counts - draws.fractions
    doubt = np.sqrt(math.log(2 * draws.counts.size / _OUT_OF_BOUNDS) / (2 * draws.counts))
    bounds = {}
    for direction, seen in ("away from zero", excess), ("toward zero", -excess):
        least, most = np.maximum(seen - doubt, 0), np.maximum(seen + doubt, 0)
        bounds[f"worst bias {direction}"] = least.max(), most.max()
        bounds[f"mean bias {direction}"] = least.mean(), most.mean()
    return bounds


def surprise(probabilities: Array, aways: Array, counts: Array) -> Array:
    """By Chernoff's bound, a count at least so far to its side has a chance under e**-this."""
    total = np.zeros(counts.size)
    for seen, expected in (aways, probabilities), (counts - aways, 1 - probabilities):
        with np.errstate(all="ignore"):
            total += np.where(seen > 0, seen * np.log(seen / (counts * expected)), 0)
    return total


def fits(scheme: Scheme, draws: Draws, leeway: float = 1) -> bool:
    """Each input is tested on both sides, and so is their sum, by Hoeffding's bound."""
    limit = leeway**2 * math.log(2 * (draws.counts.size + 1) / FALSE_ALARM)
    probabilities = np.ldexp(scheme.chances(draws.fractions), -scheme.bits)
    excess = draws.aways.sum() - (probabilities * draws.counts).sum()
    if 2 * excess**2 / draws.counts.sum() > limit:
        return False
    return bool((surprise(probabilities, draws.aways, draws.counts) <= limit).all())
