"""What the engine is told of sizes, packing and tensors."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.storage import drawings, grids, shapes, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.storage.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=shapes.in_shape,
    blank_calls=shapes.blank_calls,
    smaller=shrinking.smaller,
    draw=drawings.draw,
    fuzzing=_fuzzing,
)
