"""Any shape, axis and group size of a family's kind."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.tensors import matrices, small
from dtype_conformance.areas.tensors.grids import OPERATIONS
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_labels = st.integers(0, 2**32).map(str)


def _tensor(draw: DrawFn, point: GridPoint) -> Step:
    family = point.grid.family
    shape = draw(st.lists(st.integers(1, 6), min_size=2, max_size=4))
    axis = draw(st.integers(0, len(shape) - 1))
    # With one scale in all, ONNX would take it for that of the whole tensor.
    shape[axis] = draw(st.integers(2, 9) | st.integers(2, 140))
    block_size = draw(st.integers(1, shape[axis])) if family == "groups" else 0
    if family == "negative-axes":
        axis -= len(shape)
    [made] = small.steps(point, [small.Granularity(tuple(shape), axis, block_size)], draw(_labels))
    return made


def _matrix(draw: DrawFn, point: GridPoint) -> Step:
    size = point.args.get("block_size", 0)
    rows = draw(st.integers(2, 40))
    columns = size * draw(st.integers(1, 5)) if size else draw(st.integers(1, 140))
    return matrices.gathered(point, matrices.granularity(point, rows, columns), draw(_labels))


_STRATEGIES: Strategies = {
    **{(op, name): _tensor for op in OPERATIONS for name in ("axes", "negative-axes", "groups")},
    **{(op, name): _matrix for op in OPERATIONS for name in matrices.FAMILIES},
}
FUZZING = Fuzzing(_STRATEGIES)
