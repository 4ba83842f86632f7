"""Any M, N and K, with the inputs of a family."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing
from dtype_conformance.areas.matmul.grids import BY_NAME, FAMILIES
from dtype_conformance.areas.matmul.shapes import group_of
from dtype_spec.calls import Call, Step
from dtype_spec.model import GridPoint

_lengths = st.integers(1, 9) | st.integers(1, 140) | st.sampled_from([16, 32, 64, 128])


def _product(draw: DrawFn, point: GridPoint) -> Step:
    group = group_of(point.args)
    columns = group * draw(st.integers(1, 9))
    if "short-groups" in point.grid.inputs:
        columns -= draw(st.integers(0, group - 1))
    shape, label = (draw(_lengths), draw(_lengths), columns), str(draw(st.integers(0, 2**32)))
    return Step(Call(point.grid.op, next(BY_NAME[point.grid.family](point, shape, label))))


FUZZING = Fuzzing({(op, family): _product for op, family in FAMILIES if family in BY_NAME})
