"""Matrices of any shape of a family's kind."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.layouts import gptq, grids, matrices
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_labels = st.integers(0, 2**32).map(str)
_few = st.integers(1, 4)


def _whole(draw: DrawFn, point: GridPoint) -> Step:
    shape = matrices.whole_shape(matrices.layout_of(point), draw(_few), draw(_few))
    return grids.of_shape(point, shape, draw(_labels))


def _padded(draw: DrawFn, point: GridPoint) -> Step:
    tile = matrices.tile(matrices.layout_of(point))
    rows, columns = (draw(st.integers(2, 2 * length + 3)) for length in tile)
    return grids.of_shape(point, (rows, columns), draw(_labels))


def _gptq(draw: DrawFn, point: GridPoint) -> Step:
    return gptq.short_layer(point, draw(_few), 32 * draw(_few), 32 * draw(_few), draw(_labels))


_STRATEGIES: Strategies = {
    **{(op, "whole"): _whole for op in ("pack_layout", "unpack_layout")},
    **{(op, "padded"): _padded for op in ("pack_layout", "unpack_layout")},
    **{("gptq_dequantize", name): _gptq for name in ("in-order", "shuffled")},
}
FUZZING = Fuzzing(_STRATEGIES)
