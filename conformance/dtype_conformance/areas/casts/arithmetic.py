"""Families of inputs for the arithmetic of a scalar type."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.planning.grids import elementwise_step, sample, step
from dtype_reference import encode, mshadow
from dtype_reference.dtypes import Array
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_OPERATORS = (*mshadow.ARITHMETIC, *mshadow.COMPARISONS)
_LANDMARKS = [0, 1, 1.0078125, 2, 3, 7, 100, 255, 257, 2**24 + 1, 1e-40, 3.39e38, np.inf, np.nan]


def _operands(dtype: str) -> Array:
    landmarks = encode(dtype, [*_LANDMARKS, *np.negative(_LANDMARKS)])
    return np.concatenate([landmarks, sample(boundary_codes(dtype, "bfloat16"), 40)])


def _operators(point: GridPoint) -> Iterator[Step]:
    return (step(point, operator=operator) for operator in _OPERATORS)


def _pairs(point: GridPoint) -> Iterator[Step]:
    left, right = point.args["left"], point.args["right"]
    a, b = (axis.ravel() for axis in np.meshgrid(_operands(left), _operands(right)))
    for operator in _OPERATORS:
        args = {"operator": operator, "result": mshadow.result_type(operator, left, right)}
        yield elementwise_step(point, False, args, a=a, b=b)


def _every_code(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    yield elementwise_step(point, False, codes=boundary_codes(dtype, dtype))


FAMILIES: Families = {
    ("result_type", "operators"): _operators,
    ("binary_op", "pairs"): _pairs,
    ("negate", "every-code"): _every_code,
}
