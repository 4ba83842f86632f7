"""Any view of a family's kind."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.views.grids import over_hard_values
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

# The factors by which each family may stretch the stride of an axis.
_FACTORS = {"transposed": [1], "sliced": [1, 2, 3], "reversed": [1, -1, -2], "broadcast": [1, 0]}


def _view(draw: DrawFn, point: GridPoint) -> Step:
    shape = draw(st.lists(st.integers(1, 5), min_size=1, max_size=4))
    shape[draw(st.integers(0, len(shape) - 1))] = draw(st.integers(1, 140))
    strides, stride = [0] * len(shape), 1
    for axis in draw(st.permutations(range(len(shape)))):
        factor = draw(st.sampled_from(_FACTORS[point.grid.family]))
        strides[axis] = stride * factor
        stride *= shape[axis] * abs(factor) or 1
    start = sum(max((1 - length) * own, 0) for length, own in zip(shape, strides, strict=True))
    view = tuple(shape), tuple(strides), start + draw(st.integers(0, 9))
    return over_hard_values(point, view, str(draw(st.integers(0, 2**32))))


_STRATEGIES: Strategies = {("cast_view", family): _view for family in _FACTORS}
FUZZING = Fuzzing(_STRATEGIES)
