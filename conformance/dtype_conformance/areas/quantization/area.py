"""What the engine is told of quantisation with one scale."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.quantization import conditions, distance, grids, tensors


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.quantization.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    in_shape=tensors.in_shape,
    blank_calls=grids.blank_calls,
    conditions=conditions.CONDITIONS,
    steps_off=distance.steps_off,
    fuzzing=_fuzzing,
)
