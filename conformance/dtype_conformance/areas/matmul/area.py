"""What the engine is told of products with float results."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.matmul import (
    conditions,
    controls,
    conventions,
    differences,
    grids,
    shrinking,
)


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.matmul.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.steps,
    blank_calls=grids.blank_calls,
    conventions=conventions.CONVENTIONS,
    conditions=conditions.CONDITIONS,
    controls=controls.CONTROLS,
    note=differences.note,
    steps_off=differences.steps_off,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
