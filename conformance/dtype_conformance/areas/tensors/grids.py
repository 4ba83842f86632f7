"""The families of tensors: small ones of every rank, and matrices as kernels take them."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.tensors import matrices, small
from dtype_conformance.areas.tensors.small import GRANULARITIES, Granularity
from dtype_conformance.planning.shapes import LARGE_SHAPES, TILE
from dtype_reference.quantization.per_axis import parameter_shape
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

OPERATIONS = "quantize_tensor", "dequantize_tensor"
# More than a stack holds.
_MILLIONS = Granularity((1025, 2049), 0)


def _small(point: GridPoint) -> list[Step]:
    return small.steps(point, GRANULARITIES[point.grid.family])


def in_shape(point: GridPoint) -> Iterator[Step]:
    if point.grid.family not in matrices.FAMILIES:
        raise ValueError(f"`shapes` needs one of the families {', '.join(matrices.FAMILIES)}")
    for place, where in enumerate(matrices.granularities(point)):
        yield matrices.gathered(point, where, f"{point.shape} {place}")


def _millions(point: GridPoint) -> Iterator[Step]:
    yield matrices.gathered(point, _MILLIONS)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    name, item = ("reals", "f4") if point.grid.op == "quantize_tensor" else ("values", "i8")
    zero_point = matrices.only_zero_point(point)
    for where in _blank_granularities(point):
        shape = parameter_shape(*where)
        yield {
            name: np.zeros(where.shape, item),
            "scales": np.ones(shape, np.float32),
            "zero_points": np.full(shape, 1 if zero_point is None else zero_point, np.int64),
            "axis": where.axis,
            "block_size": where.block_size,
        }


def _blank_granularities(point: GridPoint) -> list[Granularity]:
    if point.grid.family in GRANULARITIES:
        return GRANULARITIES[point.grid.family]
    if point.grid.family == "millions" or point.shape in LARGE_SHAPES:
        return [matrices.granularity(point, *shape) for shape in ((2, TILE), (2 * TILE, 4 * TILE))]
    return matrices.granularities(point)


FAMILIES: Families = {
    **{(op, family): _small for op in OPERATIONS for family in GRANULARITIES},
    **{(op, family): in_shape for op in OPERATIONS for family in matrices.FAMILIES},
    **{(op, "millions"): _millions for op in OPERATIONS},
}
