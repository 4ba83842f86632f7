"""What the engine is told of block formats."""

from dtype_conformance.area import Area, Explanations, Fuzzing
from dtype_conformance.areas.blocks import (
    conditions,
    conventions,
    differences,
    distance,
    grids,
    repeats,
    shapes,
    shrinking,
)


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.blocks.fuzz import FUZZING

    return FUZZING


def _explanations() -> Explanations:
    from dtype_conformance.areas.blocks.explain import EXPLANATIONS

    return EXPLANATIONS


AREA = Area(
    families=grids.FAMILIES,
    in_shape=shapes.in_shape,
    blank_calls=shapes.blank_calls,
    conventions=conventions.CONVENTIONS,
    conditions=repeats.skipping_repeats(conditions.CONDITIONS),
    note=differences.note,
    steps_off=distance.steps_off,
    smaller=shrinking.smaller,
    side_by_side=differences.side_by_side,
    fuzzing=_fuzzing,
    explanations=_explanations,
)
