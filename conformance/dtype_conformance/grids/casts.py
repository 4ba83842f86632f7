"""The inputs of a cast, sorted into the kinds that rules speak of."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from dtype_conformance.grids.boundaries import boundary_codes
from dtype_conformance.grids.common import Families, elementwise_step, step
from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.exact import Exact, leading_exponent, read
from dtype_reference.formats import FORMATS
from dtype_reference.rounding import HALF, divide, neighbour_below
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint, Step

# An input is of the first kind that fits it. docs/spec.md defines them.
KINDS = (
    "nan",
    "unsigned",
    "infinity",
    "overflow",
    "underflow",
    "near-normal",
    "subnormal",
    "exact",
    "tie",
    "inexact",
)
_CHUNK = 2**14


def classify(source: str, target: str, codes: Array) -> Array:
    """The index in `KINDS` of each input."""
    kinds = np.empty(codes.size, np.uint8)
    for start in range(0, codes.size, _CHUNK):
        number = read(source, codes[start : start + _CHUNK])
        fits = _float_kinds(number, target) if target in FORMATS else _integer_kinds(number, target)
        fits |= {"nan": number.nan, "infinity": number.infinite}
        chunk = kinds[start : start + _CHUNK]
        chunk[:] = KINDS.index("inexact")
        for kind in sorted(fits, key=KINDS.index, reverse=True):
            chunk[fits[kind]] = KINDS.index(kind)
    return kinds


@cache
def inputs_of_kinds(source: str, target: str, kinds: tuple[str, ...]) -> Array:
    """The boundary codes of these kinds, or all of them if no kind is given."""
    for kind in kinds:
        if kind not in KINDS:
            raise ValueError(unknown("kind of input", kind, KINDS))
    codes, found = _classified(source, target)
    wanted = np.array([not kinds or kind in kinds for kind in KINDS])
    return np.asarray(codes.compress(wanted.take(found)))


@cache
def _classified(source: str, target: str) -> tuple[Array, Array]:
    codes = boundary_codes(source, target)
    return codes, classify(source, target, codes)


def _float_kinds(number: Exact, target: str) -> dict[str, Array]:
    fmt = FORMATS[target]
    below, remainder = neighbour_below(number, fmt)
    nonzero, exact = number.significand != 0, remainder == 0
    smallest_normal = int(fmt.has_zero) << fmt.mantissa_bits
    tiny = nonzero & (below < smallest_normal)
    fits = {
        "overflow": below + ~exact > fmt.largest,
        "exact": exact,
        "tie": remainder == HALF,
    }
    if not fmt.has_zero:
        unsigned = number.negative | ~nonzero
        subnormal = number.subnormal & exact
        return fits | {"unsigned": unsigned, "underflow": tiny, "subnormal": subnormal}
    near_normal = (below == smallest_normal - 1) & ~exact
    return fits | {"near-normal": near_normal, "subnormal": tiny | number.subnormal}


def _integer_kinds(number: Exact, target: str) -> dict[str, Array]:
    if lookup(target).kind == "bool":
        return {"subnormal": number.subnormal, "exact": ~number.subnormal}
    low, high = limits(lookup(target))
    whole, remainder = divide(number, 0)
    limit = np.where(number.negative, np.uint64(-low), np.uint64(high))
    overflow = (whole + (remainder != 0) > limit) | (leading_exponent(number) >= 64)
    return {"overflow": overflow, "exact": remainder == 0, "tie": remainder == HALF}


def _boundaries(point: GridPoint) -> Iterator[Step]:
    source, target = point.args["source"], point.args["target"]
    codes = inputs_of_kinds(source, target, point.grid.inputs)
    if codes.size:
        # Libraries write their vector loops for these, and reach other pairs through them.
        vectorised = not {source, target}.isdisjoint({"float32", "bool"})
        yield elementwise_step(point, vectorised, codes=codes)


def _long(point: GridPoint) -> Iterator[Step]:
    """The boundary codes over and over, in one call that is long enough for a path of its own."""
    codes = boundary_codes(point.args["source"], point.args["target"])
    yield step(point, codes=np.resize(codes, 2**20 + 3))


FAMILIES: Families = {("cast", "boundaries"): _boundaries, ("cast", "long"): _long}
