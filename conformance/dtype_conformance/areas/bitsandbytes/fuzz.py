"""Matrices of any shape of a family's kind."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing
from dtype_conformance.areas.bitsandbytes import grids
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def _matrix(draw: DrawFn, point: GridPoint) -> Step:
    size = point.args["block_size"]
    rows = draw(st.integers(1, max(2, 4096 // size)))
    if point.grid.family == "whole":
        columns = size * draw(st.integers(1, 5))
    else:
        columns = draw(st.integers(3, 3 * size))
    return grids.of_shape(point, (rows, columns), str(draw(st.integers(0, 2**32))))


FUZZING = Fuzzing(dict.fromkeys(grids.FAMILIES, _matrix))
