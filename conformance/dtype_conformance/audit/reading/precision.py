"""The error that a quantised format should give on some weights.

It is what plain rounding gives under a scale that spans each group of those weights. An encoder
that searches does a little better, and one that is calibrated on activations a little worse.
"""

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from dtype_reference.dtypes import Array

# The RMS error of rounding to a step of 1.
ROUNDING = 1 / math.sqrt(12)

# How codes are chosen: by the weights alone; with some inputs counting for more, as under an
# importance matrix; or, as in GPTQ, after moving weights to cancel the errors of others.
Encoder = Literal["rounds", "weighs", "may move", "moves"]


class Precision(NamedTuple):
    """An RMS error, as shares of what the weights of a group have. The shares add in squares."""

    group: int  # the elements along a row that share a scale
    block: int  # the elements along a row that are judged together
    of_largest: float = 0  # of the largest magnitude
    of_range: float = 0  # of the distance from the least to the greatest, with zero between
    of_rms: float = 0
    may_clip: bool = False  # a sound encoder may leave the largest weights out of its range
    encoder: Encoder = "rounds"


def for_levels(levels: Array, group: int, block: int, power_of_two: bool = False) -> Precision:
    """Of a format in which a weight is a scale times one of these levels."""
    share = _share_of_largest(tuple(np.unique(levels).tolist()), min(group, 256), power_of_two)
    return Precision(group, block, of_largest=share, may_clip=power_of_two)


def for_offsets(level_count: int, group: int, block: int) -> Precision:
    """Of evenly spaced levels with an offset or a zero point."""
    return Precision(group, block, of_range=ROUNDING / (level_count - 1))


def for_floats(mantissa_bits: int, block: int) -> Precision:
    """A float's step is from a half to the whole of 2^-mantissa_bits of its value."""
    return Precision(block, block, of_rms=0.75 * ROUNDING * 2.0**-mantissa_bits)


def for_vectors(bits_per_weight: float, block: int) -> Precision:
    """Of a codebook of vectors, or of signs alone. No code beats 2^-bits on normal weights."""
    return Precision(block, block, of_rms=1.7 * 2.0**-bits_per_weight, encoder="weighs")


@cache
def _share_of_largest(levels: tuple[float, ...], group: int, power_of_two: bool) -> float:
    """Found by rounding groups of normal weights."""
    table = np.array(levels)
    random = np.random.default_rng(0)
    weights = random.normal(size=(128, group)) * 2 ** random.random((128, 1))
    largest = np.abs(weights).max(axis=1, keepdims=True)
    scales = largest / table.max()
    if power_of_two:
        scales = 2 ** np.round(np.log2(scales))
    nearest = table[np.searchsorted((table[1:] + table[:-1]) / 2, weights / scales)]
    return float(np.sqrt(np.mean(((nearest * scales - weights) / largest) ** 2)))
