"""Matrices to encode, in which each group differs from its neighbours in size and in pattern.

All are within what a float16 scale and offset can serve. They are made with sums and products
alone, which are the same on every machine.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from dtype_conformance.areas.groups.encoding import Cut
from dtype_conformance.planning.grids import noise, noise_words
from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.defined import cache_by_dtype

# A prime, so that no group, row or tile starts where its neighbour does.
PERIOD = 16381

Spread = Literal["even", "bell", "long-tailed"]


class Pattern(NamedTuple):
    """A group is `centre` plus `width` times noise from -1 to 1, all times a size of its own."""

    centre: float = 0
    width: float = 1
    exponents: tuple[int, int] = (-5, 1)  # its size is from 2^first to under 2^second
    # One number that outweighs all the rest, so that no search would clamp it: its place and sign.
    peak: tuple[Literal["first", "last", "any"], int] | None = None


CENTRED, POSITIVE, NEGATIVE = Pattern(), Pattern(1.25), Pattern(-1.5)
LATE_PEAK = Pattern(peak=("last", 1))
USUAL = CENTRED, POSITIVE, NEGATIVE
HARD = (
    CENTRED,
    LATE_PEAK,
    POSITIVE,
    Pattern(peak=("first", -1)),
    NEGATIVE,
    Pattern(1, 2**-4),
    Pattern(peak=("any", -1)),
)
CONSTANT = Pattern(1, 0, (-7, -2)), Pattern(0, 0), CENTRED, Pattern(-1, 0), Pattern(1, 0, (1, 9))
EXTREME = (
    Pattern(exponents=(12, 13)),
    Pattern(exponents=(-12, -8)),
    Pattern(exponents=(-30, -20)),
    Pattern(-1, 2**-21),
    Pattern(exponents=(-100, -60)),
)


def repeating(pool: Array, label: str, count: int) -> Array:
    """`count` items of a pool of `PERIOD`, from a seeded start."""
    start = int.from_bytes(noise(label, 2), "little") % PERIOD
    if start + count <= PERIOD:
        return pool[start : start + count].copy()
    return np.tile(pool, (start + count) // PERIOD + 1)[start : start + count]


def fractions(label: str, count: int) -> Array:
    """From 0 to under 1, with as many bits as a float32 has."""
    return repeating(_fractions("fractions"), label, count)


def matrix(
    cut: Cut, patterns: Sequence[Pattern], spread: Spread, real_dtype: str, label: str
) -> Array:
    """The groups take the patterns in turn."""
    (down, across), size = cut.counts, cut.group_size
    count = down * across
    turns = np.arange(count) % len(patterns)
    centres = np.array([own.centre for own in patterns])[turns]
    widths = np.array([own.width / (4 * size if own.peak else 1) for own in patterns])[turns]
    least, past = np.array([own.exponents for own in patterns])[turns].T
    exponents = least + (fractions(f"exponents {label}", count) * (past - least)).astype(int)
    sizes = np.ldexp(1 + fractions(f"sizes {label}", count), exponents.astype(np.int32))

    groups = repeating(_noise(spread), label, count * size).reshape(count, size)
    groups *= (widths * sizes).astype(np.float32)[:, np.newaxis]
    groups += (centres * sizes).astype(np.float32)[:, np.newaxis]
    reals = cut.as_matrix(groups)
    for turn, pattern in enumerate(patterns):
        if pattern.peak:
            where, sign = pattern.peak
            chosen = np.flatnonzero(turns == turn)
            reals[_places(cut, chosen, where, label)] = sign * sizes[chosen]
    return reals if real_dtype == "float32" else rounded_to(real_dtype, reals).astype(np.float32)


def _places(cut: Cut, groups: Array, where: str, label: str) -> tuple[Array, ...]:
    """The row and the column of one element in each of these groups."""
    places = []
    for axis, indices in enumerate(np.divmod(groups, cut.counts[1])):
        starts = indices * cut.group_shape[axis]
        lengths = np.minimum(cut.group_shape[axis], cut.shape[axis] - starts)
        anywhere = (fractions(f"places {axis} {label}", groups.size) * lengths).astype(int)
        places.append(starts + {"first": 0, "last": lengths - 1, "any": anywhere}[where])
    return tuple(places)


@cache_by_dtype
def _fractions(label: str) -> Array:
    return np.asarray(noise_words(label, PERIOD) % 2**23 / 2**23)


@cache_by_dtype
def _noise(spread: Spread) -> Array:
    a, b, c, d = (2 * _fractions(f"noise {term}") - 1 for term in range(4))
    shaped = {"even": a, "bell": (a + b + c + d) / 4, "long-tailed": a * b * c}
    return np.asarray(shaped[spread], np.float32)
