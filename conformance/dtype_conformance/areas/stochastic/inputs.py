"""The hard inputs of a stochastic cast. One that the source does not hold is left out.

Each function of a source and a target gives distinct codes, and how often each is to be drawn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.planning.grids import sample
from dtype_reference import cast, decode, encode
from dtype_reference.dtypes import Array, code_type, format_of, lookup
from dtype_spec.defined import cache_by_dtype
from dtype_spec.operations.stochastic import MOST_MEASURED_BITS

# The draws of one input, for its odds.
_DRAWS = 2**15
# A half comes first, as its draws show whether elements share their noise.
_ALL_ACROSS = [n / 64 for n in (32, 1, 4, 8, 12, 16, 21, 24, 28, 37, 40, 44, 48, 52, 56, 60, 63)]
_A_FEW = [n / 8 for n in (4, 1, 3, 6, 7)]
BETWEEN = "tie", "inexact", "subnormal", "near-normal"
_PAST_THE_TOP = "near-overflow", "overflow", "infinity"


class Inputs(NamedTuple):
    codes: Array
    draws: Array | int  # of each


def in_step(
    source: str, target: str, below: int | Sequence[int], fractions: Sequence[float], sign: int = 1
) -> Array:
    """The codes of the numbers at these fractions, between each code `below` and the next."""
    return _held(source, sign * _numbers_in_step(target, below, fractions), target)


def _numbers_in_step(target: str, below: int | Sequence[int], fractions: Sequence[float]) -> Array:
    fmt = format_of(lookup(target))
    least = 1 << fmt.mantissa_bits if fmt.flushes else 0
    belows = np.array([code for code in np.ravel(below).tolist() if least <= code < fmt.largest])
    low, high = decode(target, np.array([belows, belows + 1], np.uint64))
    with np.errstate(all="ignore"):
        numbers = low[:, None] + np.outer(high - low, fractions)
    return np.asarray(numbers[low < high].ravel())


def _held(source: str, numbers: Array, target: str) -> Array:
    """The codes of the numbers that the source holds, and whose sign the target has."""
    codes = encode(source, numbers)
    is_held = (decode(source, codes) == numbers) & np.isfinite(numbers)
    if not format_of(lookup(target)).signed:
        is_held &= ~np.signbit(numbers)
    return np.asarray(codes[is_held])


@cache_by_dtype
def near_one(target: str) -> int:
    """The code just over 1, or the nearest one that starts a step between normal values."""
    fmt = format_of(lookup(target))
    one = int(cast("int8", target, 1, overflow="saturate"))
    over_one = one + 1 if fmt.mantissa_bits > 1 else one
    smallest_normal = 1 << fmt.mantissa_bits if fmt.has_zero else 0
    return min(max(over_one, smallest_normal), fmt.largest - 1)


def last_in_binade(target: str, code: int) -> int:
    all_ones: int = 2 ** format_of(lookup(target)).mantissa_bits - 1
    return code | all_ones


def _evenly(codes: Array, draws_in_all: int) -> Inputs:
    return Inputs(codes, draws_in_all // max(codes.size, 1))


@cache_by_dtype
def exact(source: str, target: str) -> Inputs:
    """Enough draws to see noise of 16 bits that is one too large."""
    codes = inputs_of_kinds(source, target, ("exact", "subnormal"))
    there_and_back = cast(target, source, cast(source, target, codes, rounding="toward-zero"))
    return _evenly(sample(codes[there_and_back == codes], 2048), 2**20)


def nan(source: str, target: str) -> Inputs:
    return _evenly(sample(inputs_of_kinds(source, target, ("nan",)), 256), 2**14)


@cache_by_dtype
def boundaries(source: str, target: str) -> Inputs:
    return _evenly(sample(inputs_of_kinds(source, target, BETWEEN), 4096), 2**17)


def top(source: str, target: str) -> Inputs:
    return _evenly(sample(inputs_of_kinds(source, target, _PAST_THE_TOP), 4096), 2**16)


@cache_by_dtype
def carry(source: str, target: str) -> Inputs:
    """In the last step of a binade, where the neighbour above has the next exponent."""
    fmt = format_of(lookup(target))
    binades = sample(np.arange(2**fmt.exponent_bits), 24) << fmt.mantissa_bits
    lasts = [last_in_binade(target, int(code)) for code in (near_one(target), *binades)]
    both_signs = np.outer(_numbers_in_step(target, lasts, [0.75]), [1, -1]).ravel()
    return Inputs(_held(source, both_signs, target), 256)


def halves(source: str, target: str) -> Inputs:
    return Inputs(in_step(source, target, near_one(target), [0.5, 0.125, 0.9375]), _DRAWS)


def positive(source: str, target: str) -> Inputs:
    return Inputs(in_step(source, target, near_one(target), _ALL_ACROSS), _DRAWS)


def negative(source: str, target: str) -> Inputs:
    return Inputs(in_step(source, target, near_one(target), _A_FEW, -1), _DRAWS)


def subnormal(source: str, target: str) -> Inputs:
    """From zero to the smallest value, and on from there."""
    if not format_of(lookup(target)).has_zero:
        return Inputs(np.zeros(0, code_type(lookup(source))), 0)
    codes = [in_step(source, target, 0, _A_FEW), in_step(source, target, 1, [0.5, 0.25], -1)]
    return Inputs(np.concatenate(codes), _DRAWS)


def carry_and_top(source: str, target: str) -> Inputs:
    belows = last_in_binade(target, near_one(target)), format_of(lookup(target)).largest - 1
    return Inputs(in_step(source, target, belows, [0.5, 0.25, 0.875]), _DRAWS)


@cache_by_dtype
def small_fractions(source: str, target: str) -> Inputs:
    """Fractions that tell each number of random bits, and each variant, from the others.

    With one bit too few, 1/2**k has odds of 0 or of twice that, and 3/2**k tells which variant it
    is. The smaller the fraction, the more draws it needs.
    """
    draws = {}
    for k in range(1, MOST_MEASURED_BITS + 1):
        draws[2.0**-k] = max(_DRAWS // 2, 384 * 2**k)
        draws[3 * 2.0**-k] = max(_DRAWS // 4, 160 * 2**k)
    del draws[1.5]
    numbers = _numbers_in_step(target, near_one(target), list(draws))
    codes = _held(source, numbers, target)
    draws_of = dict(zip(numbers.tolist(), draws.values(), strict=False))
    return Inputs(codes, np.array([draws_of[x] for x in decode(source, codes).tolist()], int))


@cache_by_dtype
def of_every_kind(source: str, target: str) -> Array:
    """Some codes of each kind but NaN, with the least and the greatest among them."""
    parts = [carry(source, target).codes]
    for kind in "exact", *BETWEEN, *_PAST_THE_TOP:
        codes = inputs_of_kinds(source, target, (kind,))
        parts += [codes[:1], sample(codes, 128), codes[-1:]]
    return np.concatenate(parts)
