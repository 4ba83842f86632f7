"""Families of inputs. Each makes one call, so that a failure is counted alike in every run."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.areas.stochastic.inputs import (
    DRAWS,
    in_step,
    last_in_binade,
    near_one,
    small_fractions,
)
from dtype_conformance.planning.grids import sample, step
from dtype_reference import cast
from dtype_reference.dtypes import Array, code_type, format_of, lookup
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# A half comes first, as its draws show whether elements share their noise.
_ALL_ACROSS = [n / 64 for n in (32, 1, 4, 8, 12, 16, 21, 24, 28, 37, 40, 44, 48, 52, 56, 60, 63)]
_A_FEW = [n / 8 for n in (4, 1, 3, 6, 7)]
_MOST_ENUMERATED = 2**18


def _of_kinds(kinds: tuple[str, ...], distinct: int, draws: int, source: str, target: str) -> Array:
    """So many draws in all, of a sample of the boundary codes."""
    codes = sample(inputs_of_kinds(source, target, kinds), distinct)
    return np.repeat(codes, draws // max(codes.size, 1))


def _exact(source: str, target: str) -> Array:
    """Enough draws to see noise of 16 bits that is one too large."""
    codes = inputs_of_kinds(source, target, ("exact", "subnormal"))
    ends = [cast(source, target, codes, rounding=way) for way in ("down", "up")]
    is_held = (ends[0] == ends[1]) & (cast(target, source, ends[0]) == codes)
    codes = sample(codes[is_held], 2048)
    return np.repeat(codes, 2**20 // max(codes.size, 1))


def _carry(source: str, target: str) -> Array:
    """In the last step of a binade, where the neighbour above has the next exponent."""
    fmt = format_of(lookup(target))
    binades = sample(np.arange(2**fmt.exponent_bits), 24) << fmt.mantissa_bits
    lasts = [last_in_binade(target, int(code)) for code in (near_one(target), *binades)]
    codes = [in_step(source, target, last, [0.75], sign) for last in lasts for sign in (1, -1)]
    return np.repeat(np.concatenate(codes), 256)


def _across(fractions: list[float], sign: int, source: str, target: str) -> Array:
    return np.repeat(in_step(source, target, near_one(target), fractions, sign), DRAWS)


def _subnormal(source: str, target: str) -> Array:
    """From zero to the smallest value, and on from there."""
    if not format_of(lookup(target)).has_zero:
        return in_step(source, target, 0, [])
    codes = [in_step(source, target, 0, _A_FEW), in_step(source, target, 1, [0.5, 0.25], -1)]
    return np.repeat(np.concatenate(codes), DRAWS)


def _carry_and_top(source: str, target: str) -> Array:
    belows = last_in_binade(target, near_one(target)), format_of(lookup(target)).largest - 1
    codes = [in_step(source, target, below, [0.5, 0.25, 0.875]) for below in belows]
    return np.repeat(np.concatenate(codes), DRAWS)


_INPUTS: dict[str, Callable[[str, str], Array]] = {
    "exact": _exact,
    "nan": partial(_of_kinds, ("nan",), 256, 2**14),
    "boundaries": partial(_of_kinds, ("tie", "inexact", "subnormal", "near-normal"), 4096, 2**17),
    "carry": _carry,
    "top": partial(_of_kinds, ("near-overflow", "overflow", "infinity"), 4096, 2**16),
    "halves": partial(_across, [0.5, 0.125, 0.9375], 1),
    "positive": partial(_across, _ALL_ACROSS, 1),
    "negative": partial(_across, _A_FEW, -1),
    "subnormal": _subnormal,
    "carry-and-top": _carry_and_top,
    "small-fractions": small_fractions,
}


def _one_call(inputs: Callable[[str, str], Array], point: GridPoint) -> Iterator[Step]:
    if (codes := inputs(point.args["source"], point.args["target"])).size:
        yield step(point, codes=codes)


def _every_random(point: GridPoint) -> Iterator[Step]:
    """Each input under every value of the random bits. The first few tell the variants apart."""
    source, target, bits = (point.args[name] for name in ("source", "target", "random_bits"))
    if not 1 <= bits <= 16:
        raise ValueError("`random_bits` can be enumerated from 1 to 16")
    size, usual = 2**bits, near_one(target)
    units = [0, 1, size - 0.5, 0.5, 1.5, 0.25, 0.75, 1.25, size / 2, size / 2 + 0.5, size - 1]
    fractions = list(dict.fromkeys(unit / size for unit in units))
    places = (usual, 1), (usual, -1), (last_in_binade(target, usual), 1), (0, 1)
    codes = np.concatenate([in_step(source, target, code, fractions, s) for code, s in places])
    if (codes := codes[: _MOST_ENUMERATED // size + 3]).size:
        yield step(point, codes=np.repeat(codes, size), random=np.tile(np.arange(size), codes.size))


def blank_calls(point: GridPoint) -> Iterator[Values]:
    for length in 1, 2**16:
        args = {"codes": np.zeros(length, code_type(lookup(point.args["source"])))}
        if "random_bits" in point.args:
            args["random"] = np.zeros(length, np.int64)
        yield args


FAMILIES: Families = {
    **{("stochastic_cast", name): partial(_one_call, made) for name, made in _INPUTS.items()},
    ("stochastic_cast_from_bits", "every-random"): _every_random,
}
