"""Small tensors of every rank, in which each scale, zero point and code differs from the next.

Each family holds one kind of shape, axis or group, as a library may decline any.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.tensors import inputs
from dtype_conformance.planning.grids import noise_words, step
from dtype_reference.dtypes import Array, lookup
from dtype_reference.formats.blocks import E8M0
from dtype_reference.quantization.per_axis import parameter_shape, rounded_to, spread
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint


class Granularity(NamedTuple):
    shape: tuple[int, ...]
    axis: int
    block_size: int = 0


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
}


def steps(point: GridPoint, granularities: Sequence[Granularity], label: str = "") -> list[Step]:
    """A grid that keeps the kind of input "tie" has ties, and the least signed code too."""
    dtype = point.args["dtype"]
    parameters = [_parameters(point, where, label) for where in granularities]
    name, items = "values", inputs.codes(dtype, _noise(f"codes {label}", granularities))
    if point.grid.op == "quantize_tensor":
        scales = _of_each_element("scales", parameters, granularities).astype(np.float64)
        zero_points = _of_each_element("zero_points", parameters, granularities)
        elements = inputs.Elements(dtype, real_dtype_of(point), scales, zero_points)
        words = _noise(f"moves {label}", granularities)
        name, items = "reals", inputs.hard_reals(elements, items, words, "tie" in point.grid.inputs)
    tensors = _cut_apart(items, granularities)
    pairs = zip(tensors, parameters, strict=True)
    return [step(point, **{name: tensor}, **own) for tensor, own in pairs]


def real_dtype_of(point: GridPoint) -> str:
    return str(point.args.get("real_dtype", "float32"))


def has_e8m0_scales(point: GridPoint) -> bool:
    return bool(point.args.get("scale_dtype") == E8M0)


def _parameters(point: GridPoint, where: Granularity, label: str) -> Values:
    dtype, real_dtype = point.args["dtype"], real_dtype_of(point)
    shape = parameter_shape(*where)
    words = noise_words(f"parameters {label} {where}", math.prod(shape)).reshape(shape)
    fractions = 0.0 if _has_powers_of_two(point, where) else (words >> 16) % 2**23 / 2**23
    # Small enough for the widest code to stay inside float16.
    exponents = -2 - words % 251 % 6
    scales = rounded_to(real_dtype, np.ldexp(1 + fractions, exponents))
    is_float = lookup(dtype).kind == "float"
    return {
        "scales": scales.astype(np.float32),
        "zero_points": np.zeros_like(words) if is_float else inputs.codes(dtype, words >> 40),
        "axis": where.axis,
        "block_size": where.block_size,
        "real_dtype": real_dtype,
    }


def _has_powers_of_two(point: GridPoint, where: Granularity) -> bool:
    """Under such scales a tie, or a product of a small code, is exact at any precision."""
    if has_e8m0_scales(point):
        return True
    if point.grid.op == "quantize_tensor":
        return "tie" in point.grid.inputs and len(where.shape) % 2 == 0
    return point.grid.family == "kernel-groups"


def _noise(label: str, granularities: Sequence[Granularity]) -> Array:
    """A word for each element of each tensor."""
    words = [noise_words(f"{label} {where}", math.prod(where.shape)) for where in granularities]
    return np.concatenate(words)


def _of_each_element(
    name: str, parameters: list[Values], granularities: Sequence[Granularity]
) -> Array:
    pairs = zip(parameters, granularities, strict=True)
    arrays = [np.broadcast_to(spread(own[name], *where), where.shape) for own, where in pairs]
    return np.concatenate(arrays, axis=None)


def _cut_apart(items: Array, granularities: Sequence[Granularity]) -> Iterator[Array]:
    start = 0
    for where in granularities:
        end = start + math.prod(where.shape)
        yield items[start:end].reshape(where.shape)
        start = end
