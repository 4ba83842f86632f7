"""What the engine is told of integer products."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.integer_matmul import conventions, differences, grids, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.integer_matmul.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.products,
    blank_calls=grids.blank_calls,
    conventions=conventions.CONVENTIONS,
    note=differences.note,
    steps_off=differences.steps_off,
    smaller=shrinking.smaller,
    plainer=shrinking.plainer,
    fuzzing=_fuzzing,
)
