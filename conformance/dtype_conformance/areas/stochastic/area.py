"""What the engine is told of stochastic rounding."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.stochastic import (
    conditions,
    conventions,
    grids,
    names,
    shapes,
    shrinking,
)


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.stochastic.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=shapes.in_shape,
    blank_calls=grids.blank_calls,
    conventions=conventions.CONVENTIONS,
    conditions=conditions.CONDITIONS,
    note=conditions.note,
    steps_off=conditions.steps_off,
    smaller=shrinking.smaller,
    name_random=names.names_of,
    fuzzing=_fuzzing,
)
