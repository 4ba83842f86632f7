"""Any shape, axis and group size of a family's kind."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.tensors.grids import dequantizing, quantizing
from dtype_conformance.areas.tensors.inputs import Granularity
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def _tensor(draw: DrawFn, point: GridPoint) -> Step:
    family = point.grid.family
    shape = draw(st.lists(st.integers(1, 6), min_size=2, max_size=4))
    axis = draw(st.integers(0, len(shape) - 1))
    # With one scale in all, ONNX would take it for that of the whole tensor.
    shape[axis] = draw(st.integers(2, 9) | st.integers(2, 140))
    block_size = draw(st.integers(1, shape[axis])) if family == "groups" else 0
    where = Granularity(tuple(shape), axis - len(shape) * (family == "negative-axes"), block_size)
    make = quantizing if point.grid.op == "quantize_tensor" else dequantizing
    return make(point, where, str(draw(st.integers(0, 2**32))))


_STRATEGIES: Strategies = {
    (op, family): _tensor
    for op in ("quantize_tensor", "dequantize_tensor")
    for family in ("axes", "negative-axes", "groups")
}
FUZZING = Fuzzing(_STRATEGIES)
