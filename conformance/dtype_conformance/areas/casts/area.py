"""What the engine is told of casts."""

from dtype_conformance.area import Area, Explanations, Fuzzing
from dtype_conformance.areas.casts import (
    conventions,
    description,
    distance,
    drawings,
    grids,
    variations,
)


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.casts.fuzz import FUZZING

    return FUZZING


def _explanations() -> Explanations:
    from dtype_conformance.areas.casts.explain import EXPLANATIONS

    return EXPLANATIONS


AREA = Area(
    families=grids.FAMILIES,
    has_inputs=grids.has_inputs,
    blank_calls=grids.blank_calls,
    conventions=conventions.CONVENTIONS,
    steps_off=distance.steps_off,
    variations=variations.VARIATIONS,
    describe=description.describe,
    draw=drawings.draw,
    fuzzing=_fuzzing,
    explanations=_explanations,
)
