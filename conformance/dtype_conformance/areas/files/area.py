"""What the engine is told of tensor files."""

from dtype_conformance.area import Area, Fuzzing
from dtype_conformance.areas.files import conditions, description, loading, saving


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.files.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families={**loading.FAMILIES, **saving.FAMILIES},
    conditions=conditions.CONDITIONS,
    smaller=saving.with_fewer_tensors,
    told_apart_by=description.told_apart_by,
    describe=description.describe,
    fuzzing=_fuzzing,
)
