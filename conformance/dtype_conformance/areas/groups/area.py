"""What the engine is told of group quantisers."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.groups import conditions, conventions, differences, grids, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.groups.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.steps,
    blank_calls=grids.blank_calls,
    conventions=conventions.CONVENTIONS,
    conditions=conditions.CONDITIONS,
    note=differences.note,
    steps_off=differences.steps_off,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
