"""What the engine is told of packed layouts."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.layouts import differences, grids


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.layouts.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    has_inputs=grids.has_inputs,
    note=differences.note,
    fuzzing=_fuzzing,
)
