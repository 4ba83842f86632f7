"""Families of shapes, axes and groups. Each holds one kind, as a library may decline any."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.tensors import inputs
from dtype_conformance.areas.tensors.inputs import Granularity
from dtype_conformance.planning.grids import step
from dtype_reference.quantization.per_axis import parameter_shape
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# A square one is among them, as there the wrong axis still fits.
_SHAPES = (2, 3), (4, 4), (3, 2, 5), (2, 3, 3, 2)
_EVERY_AXIS = [(shape, axis) for shape in _SHAPES for axis in range(len(shape))]

GRANULARITIES: dict[str, list[Granularity]] = {
    "axes": [*(Granularity(*pair) for pair in _EVERY_AXIS), Granularity((3, 67), 0)],
    "negative-axes": [
        *(Granularity(shape, axis - len(shape)) for shape, axis in _EVERY_AXIS),
        *(Granularity((4, 6, 4), axis, 2) for axis in (-1, -2, -3)),
    ],
    "vectors": [Granularity((length,), 0) for length in (2, 5, 33)],
    "grouped-vectors": [Granularity((11,), 0, size) for size in (1, 4, 11)],
    # Groups that divide the axis, that do not, that are no power of two, and that span it all.
    "groups": [
        *(Granularity((4, 4), axis, 2) for axis in (0, 1)),
        *(Granularity((7, 5), axis, 3) for axis in (0, 1)),
        *(Granularity((3, 6, 5), axis, size) for axis, size in enumerate((2, 4, 5))),
        *(Granularity((2, 3, 5, 4), axis, 2) for axis in range(4)),
        *(Granularity((1, 11), 1, size) for size in (1, 4)),
        *(Granularity((3, 100), 1, size) for size in (32, 48, 100)),
        Granularity((70, 3), 0, 32),
    ],
    # As most kernels have them: along the last axis, which they divide.
    "kernel-groups": [
        Granularity((rows, size * count), 1, size)
        for size, rows, count in ((32, 1, 1), (32, 3, 3), (64, 2, 2), (128, 2, 3))
    ],
    # Past what an index of 8 or of 16 bits holds, in channels and in groups.
    "long-axes": [Granularity((2, 259), 1), Granularity((2**16 + 3, 2), 0)],
    "long-groups": [Granularity((2, 519), 1, 2), Granularity((1, 2**17 + 5), 1, 2)],
    "millions": [Granularity((1025, 2049), 0)],
}


def quantizing(point: GridPoint, where: Granularity, label: str = "") -> Step:
    """A grid that keeps the kind of input "tie" has ties, and the least signed code too."""
    dtype, ties = point.args["dtype"], "tie" in point.grid.inputs
    # Under a scale that is a power of two, a tie is exact at any precision.
    is_exact = ties and len(where.shape) % 2 == 0
    given = inputs.parameters(dtype, _real_dtype(point), where, label, is_exact)
    reals = inputs.around_codes(dtype, given, where, label, ties)
    if not ties:
        reals = inputs.only_settled(dtype, reals, given, where)
    return step(point, reals=inputs.without_negative_zeros(dtype, reals, given), **given)


def dequantizing(point: GridPoint, where: Granularity, label: str = "") -> Step:
    dtype, is_exact = point.args["dtype"], point.grid.family == "kernel-groups"
    given = inputs.parameters(dtype, _real_dtype(point), where, label, is_exact)
    return step(point, values=inputs.codes(dtype, where, label), **given)


def _real_dtype(point: GridPoint) -> str:
    return str(point.args.get("real_dtype", "float32"))


def _steps(granularities: list[Granularity], point: GridPoint) -> Iterator[Step]:
    make = quantizing if point.grid.op == "quantize_tensor" else dequantizing
    return (make(point, where) for where in granularities)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    name, item = ("reals", "f4") if point.grid.op == "quantize_tensor" else ("values", "i8")
    for where in GRANULARITIES[point.grid.family]:
        shape = parameter_shape(*where)
        given = {"scales": np.ones(shape, np.float32), "zero_points": np.zeros(shape, np.int64)}
        yield given | {
            name: np.zeros(where.shape, item),
            "axis": where.axis,
            "block_size": where.block_size,
        }


FAMILIES: Families = {
    (op, name): partial(_steps, granularities)
    for op in ("quantize_tensor", "dequantize_tensor")
    for name, granularities in GRANULARITIES.items()
}
