"""What the engine is told of sizes, packing and tensors."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.storage import drawings, grids


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.storage.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    draw=drawings.draw,
    fuzzing=_fuzzing,
)
