"""Any number of groups of a family's kind, with other contents."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing
from dtype_conformance.areas.groups import grids
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def _matrix(draw: DrawFn, point: GridPoint) -> Step:
    group_shape = point.args["group_shape"]
    lengths = []
    for length in group_shape:
        if length > 1:
            whole = length * draw(st.integers(1, 3))
            is_short = point.grid.family == grids.SHORT_GROUPS
            lengths.append(whole - draw(st.integers(1, length - 1)) if is_short else whole)
        else:
            lengths.append(draw(st.integers(1, 9) | st.integers(1, 140)))
    label = str(draw(st.integers(0, 2**32)))
    steps = list(grids.steps_in(point, grids.cut_of(group_shape, *lengths), label))
    return steps[draw(st.integers(0, len(steps) - 1))]


FUZZING = Fuzzing(dict.fromkeys(grids.FAMILIES, _matrix))
