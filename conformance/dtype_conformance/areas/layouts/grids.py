"""Families of matrices: of whole tiles, and with padding."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.planning.grids import noise_words, step
from dtype_reference import pack, pack_layout
from dtype_reference.dtypes import Array
from dtype_reference.layouts.known import PackedLayout
from dtype_reference.layouts.order import loops_of, places
from dtype_reference.layouts.packing import layout_named
from dtype_spec.calls import Step
from dtype_spec.layouts import definition_of
from dtype_spec.model import GridPoint

# Most kernels ask for multiples of this, on both axes.
_KERNEL_SIZE = 32


def layout_of(point: GridPoint) -> PackedLayout:
    return layout_named(definition_of(point.args["layout"]))


def tile(layout: PackedLayout) -> tuple[int, int]:
    """The rows and the columns of the smallest matrix that needs no padding."""
    loops = loops_of(layout)
    rows = max((loop.divisor for loop in loops if loop.axis == "row"), default=1)
    return rows, max(loop.divisor for loop in loops if loop.axis != "row")


def whole_shape(layout: PackedLayout, down: int, across: int) -> tuple[int, int]:
    rows, columns = (length * -(-_KERNEL_SIZE // length) for length in tile(layout))
    return rows * down, columns * across


def matrix(layout: PackedLayout, shape: tuple[int, int], label: str = "") -> Array:
    """Codes that the offset does not wrap. Each run of 32 has the least and the greatest.

    Those two let a library that only packs what it has quantised be given any codes.
    """
    low, high = max(-layout.offset, 0), 2**layout.bits - 1 - max(layout.offset, 0)
    words = noise_words(f"layout {label} {shape}", shape[0] * shape[1])
    values = low + (words >> 8) % (high - low + 1)
    starts = np.arange(0, values.size, _KERNEL_SIZE)
    for extreme, shift in (low, 0), (high, 1):
        values[(starts + (words[starts] + shift) % _KERNEL_SIZE) % values.size] = extreme
    return np.asarray(values.reshape(shape))


def of_shape(point: GridPoint, shape: tuple[int, int], label: str = "") -> Step:
    layout = layout_of(point)
    values = matrix(layout, shape, label)
    if point.grid.op == "pack_layout":
        return step(point, values=values)
    place, count = places(layout, shape)
    stream = noise_words("padding", count) % 2**layout.bits
    stream[place] = values + layout.offset
    return step(point, data=pack(f"uint{layout.bits}", stream), shape=shape)


def _whole(point: GridPoint) -> Iterator[Step]:
    multiples = (1, 1), (1, 2), (2, 1), (3, 5)
    return (of_shape(point, whole_shape(layout_of(point), *each)) for each in multiples)


def _padded(point: GridPoint) -> Iterator[Step]:
    """Padding is dirty where it is read. Where it is written, the layout must say what it holds."""
    layout = layout_of(point)
    rows, columns = tile(layout)
    if point.grid.op == "unpack_layout" or layout.padding is not None:
        for shape in (3, 3), (rows, columns + 1), (rows + 1, columns), (rows + 2, 2 * columns + 1):
            if places(layout, shape)[1] > shape[0] * shape[1]:
                yield of_shape(point, shape)


def has_inputs(point: GridPoint) -> bool:
    """Some layouts never pad."""
    return point.grid.family != "padded" or next(_padded(point), None) is not None


def gptq_weights(point: GridPoint, groups: int, size: int, outputs: int, label: str = "") -> Step:
    """A scale has three bits, so that a product is exact even in float16."""
    g_idx = np.arange(groups * size) // size
    if point.grid.family == "shuffled":
        g_idx = g_idx[noise_words(f"order {label}", g_idx.size).argsort()]
    words = noise_words(f"scales {label}", groups * outputs).reshape(groups, outputs)
    scales = np.ldexp(4 + words % 4, -5 - (words >> 8) % 5).astype(np.float32)
    data = pack_layout("gptq", matrix(layout_named("gptq"), (g_idx.size, outputs), label))
    zeros = pack_layout(layout_of(point), matrix(layout_of(point), (groups, outputs), label))
    return step(point, data=data, zero_data=zeros, scales=scales, g_idx=g_idx)


def _gptq(point: GridPoint) -> Iterator[Step]:
    sizes = (1, 32, 32), (2, 16, 32), (3, 32, 64), (2, 128, 96)
    return (gptq_weights(point, *each) for each in sizes)


FAMILIES: Families = {
    **{(op, "whole"): _whole for op in ("pack_layout", "unpack_layout")},
    **{(op, "padded"): _padded for op in ("pack_layout", "unpack_layout")},
    **{("gptq_dequantize", name): _gptq for name in ("in-order", "shuffled")},
}
