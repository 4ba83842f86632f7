"""Any size of a family's kind, and any factor."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing
from dtype_conformance.areas.integer_matmul import grids
from dtype_conformance.areas.integer_matmul.inputs import Product
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_labels = st.integers(0, 2**32).map(str)
_lengths = st.integers(1, 9) | st.integers(1, 140)


def _product(draw: DrawFn, point: GridPoint) -> Step:
    steps_of, _, _ = grids.PRODUCTS[point.grid.family]
    sizes = draw(_lengths), draw(_lengths), draw(_lengths | st.integers(1, 1100))
    steps = steps_of(Product(point, *sizes, label=draw(_labels)))
    return steps[draw(st.integers(0, len(steps) - 1))]


def _rescaling(draw: DrawFn, point: GridPoint) -> Step:
    multiplier, shift = draw(st.integers(2**30, 2**31 - 1)), draw(st.integers(2, 62))
    return grids.rescaling(point, multiplier, shift, draw(_labels))


_FAMILIES = "dense", "loud", "past-the-range", "ties"
FUZZING = Fuzzing(
    {key: _product for key in grids.FAMILIES if key[1] in _FAMILIES}
    | {("rescale", "near-ties"): _rescaling}
)
