"""What the engine is told of bitsandbytes' tensors."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.bitsandbytes import conditions, differences, grids, shrinking


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.bitsandbytes.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=grids.steps,
    conditions=conditions.CONDITIONS,
    note=differences.note,
    smaller=shrinking.smaller,
    fuzzing=_fuzzing,
)
