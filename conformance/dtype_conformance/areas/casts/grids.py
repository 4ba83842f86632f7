"""The inputs of a cast."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts import arithmetic
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.planning.grids import elementwise_step, empty_steps, step
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Step, Values
from dtype_spec.defined import cache_by_dtype
from dtype_spec.dtypes import GROUPS
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint

# `kinds_present` for each built-in pair, which would take a run half a second to work out before it
# has asked anything. tools/pin_digests.py writes it, and a test holds it to that function.
PINNED_KINDS = Path(__file__).with_name("kinds.txt")


def inputs_of_kinds(source: str, target: str, kinds: tuple[str, ...]) -> Array:
    """The boundary codes of these kinds, or all of them if no kind is given."""
    for kind in kinds:
        if kind not in KINDS:
            raise ValueError(unknown("kind of input", kind, KINDS))
    codes, found = _classified(source, target)
    is_wanted = np.full(codes.size, not kinds)
    for kind in kinds:
        is_wanted |= found == KINDS.index(kind)
    return np.asarray(codes.compress(is_wanted))


@cache_by_dtype
def _classified(source: str, target: str) -> tuple[Array, Array]:
    codes = boundary_codes(source, target)
    new = lookup(target).format
    is_wide_float = source in GROUPS["wide-floats"]
    if is_wide_float and new and new.signed:
        # A negative code is of the same kind as its positive twin. One NaN at the end has no twin.
        half = codes.size // 2
        kinds = np.full(codes.size, KINDS.index("nan"), np.uint8)
        kinds[:half] = kinds[half : 2 * half] = classify(source, target, codes[:half])
        return codes, kinds
    return codes, classify(source, target, codes)


def kinds_present(source: str, target: str) -> list[str]:
    _, kinds = _classified(source, target)
    return [KINDS[index] for index in np.unique(kinds)]


@cache
def _pinned_kinds() -> dict[str, str]:
    return dict(line.split(": ") for line in PINNED_KINDS.read_text("utf-8").splitlines())


def _boundaries(point: GridPoint) -> Iterator[Step]:
    source, target = point.args["source"], point.args["target"]
    codes = inputs_of_kinds(source, target, point.grid.inputs)
    if codes.size:
        # Libraries write their vector loops for these, and reach other pairs through them.
        vectorised = not {source, target}.isdisjoint({"float32", "bool"})
        yield elementwise_step(point, vectorised, codes=codes)


def has_inputs(point: GridPoint) -> bool:
    """Nothing overflows from int8 to float32."""
    if point.grid.family != "boundaries":
        return True
    present = _pinned_kinds()[f"{point.args['source']} to {point.args['target']}"].split()
    return any(kind in present for kind in point.grid.inputs or KINDS)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    if point.grid.family == "boundaries":
        for length in 1, 2**16:
            yield {"codes": np.zeros(length, code_type(lookup(point.args["source"])))}


def _long(point: GridPoint) -> Iterator[Step]:
    """The boundary codes over and over, in one call that is long enough for a path of its own."""
    codes = boundary_codes(point.args["source"], point.args["target"])
    yield step(point, codes=np.resize(codes, 2**20 + 3))


FAMILIES: Families = {
    **arithmetic.FAMILIES,
    ("cast", "boundaries"): _boundaries,
    ("cast", "long"): _long,
    ("cast", "empty"): empty_steps,
    ("finite_limits", "once"): lambda point: [step(point)],
}
