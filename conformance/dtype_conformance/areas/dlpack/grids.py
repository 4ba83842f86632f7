"""Families of DLPack tensors. Each holds one kind of layout, as a library may decline any."""

import math
from collections.abc import Iterator
from functools import partial

from dtype_conformance.area import Families
from dtype_conformance.areas.storage.grids import FEW_LENGTHS, SHAPES, stream
from dtype_conformance.planning.grids import noise, step
from dtype_reference import dlpack, element_bits, element_bytes, unpack
from dtype_reference.dlpack.descriptors import MASK_ENCODINGS
from dtype_reference.dlpack.exchange import Ints, compact_strides
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

# A shape, its strides, and the element of the memory that comes first.
View = tuple[Ints, Ints, int]

_VIEWS: dict[str, list[View]] = {
    "compact": [(shape, compact_strides(shape), 0) for shape in [(2,), (3, 2), (2, 3, 4), (66,)]],
    "odd": [(shape, compact_strides(shape), 0) for shape in [(1,), (3,), (3, 3), (65,)]],
    "permuted": [((2, 3), (1, 2), 0), ((2, 3, 4), (1, 8, 2), 0), ((4, 2, 3), (1, 12, 4), 0)],
    "gaps": [((3,), (2,), 0), ((2, 3), (5, 1), 0), ((3, 2), (2, 7), 0)],
    "repeated": [((3,), (0,), 0), ((2, 3), (0, 1), 0), ((2, 3), (1, 0), 0)],
    "offset": [((3,), (1,), start) for start in (1, 3, 64, 257)],
    "reversed": [((3,), (-1,), 2), ((2, 3), (-3, 1), 3), ((2, 3), (3, -1), 2)],
}


def memory_length(shape: Ints, strides: Ints, start: int) -> int:
    ends = ((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return start + sum(max(end, 0) for end in ends) + 1


def _imports(views: list[View], point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for shape, strides, start in views:
        data = stream(dtype, memory_length(shape, strides, start))
        offset = start * element_bytes(dtype)
        yield step(point, shape=shape, strides=strides, data=data, byte_offset=offset)


def _exports(views: list[View], point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for shape, strides, start in views:
        length = memory_length(shape, strides, start)
        memory = unpack(f"uint{element_bits(dtype)}", stream(dtype, length), length)
        yield step(point, memory=memory, shape=shape, strides=strides, start=start)


def _shapes(point: GridPoint) -> Iterator[Step]:
    return (step(point, shape=shape) for shape in SHAPES)


def mask_memory(encoding: str, count: int) -> tuple[str, int]:
    """What each byte of a mask may hold, as a dtype, and how many bytes there are."""
    descriptor, padded = MASK_ENCODINGS[encoding]
    size = dlpack.nbytes(descriptor, (math.ceil(count / descriptor.lanes),), padded)
    return "bool" if padded or descriptor.bits == 8 else "uint8", size


def _masks(point: GridPoint) -> Iterator[Step]:
    """The spare lanes of the last word are noise."""
    for count in (*FEW_LENGTHS, 31, 32, 33):
        dtype, size = mask_memory(point.args["source"], count)
        data = stream("bool", size) if dtype == "bool" else noise(f"mask {count}", size)
        yield step(point, data=data, count=count)


FAMILIES: Families = {
    ("dlpack_round_trip", "once"): lambda point: [step(point)],
    ("dlpack_nbytes", "shapes"): _shapes,
    ("dlpack_convert_mask", "lengths"): _masks,
    **{("dlpack_import", name): partial(_imports, views) for name, views in _VIEWS.items()},
    **{("dlpack_export", name): partial(_exports, views) for name, views in _VIEWS.items()},
}
