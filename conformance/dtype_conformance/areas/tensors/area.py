"""What the engine is told of quantisation along an axis."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.tensors import differences, distance, grids, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.tensors.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.in_shape,
    blank_calls=grids.blank_calls,
    note=differences.note,
    steps_off=distance.steps_off,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
