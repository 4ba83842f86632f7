"""The inputs of a cast."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts import arithmetic
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.planning.grids import elementwise_step, empty_steps, step
from dtype_reference.dtypes import Array
from dtype_spec.calls import Step
from dtype_spec.defined import cache_by_dtype
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint


@cache_by_dtype
def inputs_of_kinds(source: str, target: str, kinds: tuple[str, ...]) -> Array:
    """The boundary codes of these kinds, or all of them if no kind is given."""
    for kind in kinds:
        if kind not in KINDS:
            raise ValueError(unknown("kind of input", kind, KINDS))
    codes, found = _classified(source, target)
    wanted = np.array([not kinds or kind in kinds for kind in KINDS])
    return np.asarray(codes.compress(wanted.take(found)))


@cache_by_dtype
def _classified(source: str, target: str) -> tuple[Array, Array]:
    codes = boundary_codes(source, target)
    return codes, classify(source, target, codes)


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
    return bool(inputs_of_kinds(point.args["source"], point.args["target"], point.grid.inputs).size)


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
