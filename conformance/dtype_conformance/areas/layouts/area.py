"""What the engine is told of packed layouts."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.layouts import differences, grids, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.layouts.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.in_shape,
    has_inputs=grids.has_inputs,
    blank_calls=grids.blank_calls,
    note=differences.note,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
