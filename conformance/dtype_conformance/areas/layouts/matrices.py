"""A layout's tiles, and matrices of codes to put in it."""

import math

import numpy as np

from dtype_conformance.planning.grids import noise_words
from dtype_conformance.planning.shapes import order
from dtype_reference import pack
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_reference.layouts.known import PackedLayout
from dtype_reference.layouts.order import loops_of, places
from dtype_reference.layouts.packing import layout_named, stored
from dtype_spec.calls import Values
from dtype_spec.layouts import definition_of
from dtype_spec.model import GridPoint

Shape = tuple[int, int]

# Most kernels ask for multiples of this, on both axes.
KERNEL_SIZE = 32
# Many codes are gathered from this many runs.
_RUNS = 61
# Dirty padding comes round again after this many codes.
_NOISE_PERIOD = 2**16


def layout_of(point: GridPoint) -> PackedLayout:
    return layout_named(definition_of(point.args["layout"]))


def tile(layout: PackedLayout) -> Shape:
    """The rows and the columns of the smallest matrix that needs no padding."""
    loops = loops_of(layout)
    rows = max((loop.divisor for loop in loops if loop.axis == "row"), default=1)
    return rows, max(loop.divisor for loop in loops if loop.axis != "row")


def whole_shape(layout: PackedLayout, down: int, across: int) -> Shape:
    rows, columns = (length * -(-KERNEL_SIZE // length) for length in tile(layout))
    return rows * down, columns * across


def padded_count(layout: PackedLayout, shape: Shape) -> int:
    """How many codes the matrix has once each axis is a whole number of tiles."""
    return math.prod(-(-own // size) * size for own, size in zip(shape, tile(layout), strict=True))


def has_padding(layout: PackedLayout, shape: Shape) -> bool:
    (rows, columns), (height, width) = shape, tile(layout)
    if loops_of(layout)[0].axis == "index":
        return rows * columns % width != 0
    return rows % height != 0 or columns % width != 0


def codes(layout: PackedLayout, shape: Shape, label: str = "") -> Array:
    """Codes that the offset does not wrap. Each run of 32 has the least and the greatest.

    Those two let a library that only packs what it has quantised be given any codes.
    """
    low, high = _unwrapped(layout)
    words = noise_words(f"layout {label} {shape}", math.prod(shape))
    values = low + (words >> 8) % (high - low + 1)
    starts = np.arange(0, values.size, KERNEL_SIZE)
    for extreme, shift in (low, 0), (high, 1):
        within_the_run = (words[starts] + shift) % KERNEL_SIZE
        values[(starts + within_the_run) % values.size] = extreme
    return np.asarray(values.reshape(shape))


def many_codes(layout: PackedLayout, shape: Shape, label: str) -> Array:
    """As `codes`, but gathered from a few runs. A short last run ends in the greatest."""
    count = math.prod(shape)
    runs = codes(layout, (_RUNS, KERNEL_SIZE))
    values = runs.take(order(label, _RUNS, -(-count // KERNEL_SIZE)), axis=0).ravel()[:count]
    if count % KERNEL_SIZE:
        _, values[-1] = _unwrapped(layout)
    return values.reshape(shape)


def with_wrapping_codes(layout: PackedLayout, values: Array) -> Array:
    """With a code that the offset takes out of range in place of each least or greatest one."""
    low, high = _unwrapped(layout)
    if layout.offset < 0:
        return np.where(values == low, low - 1, values)
    return np.where(values == high, 2**layout.bits - 1, values)


def arguments(op: str, layout: PackedLayout, values: Array) -> Values:
    """Those with which the operation packs this matrix, or unpacks it past dirty padding."""
    if op == "pack_layout":
        return {"values": values}
    dtype = f"uint{layout.bits}"
    place, count = places(layout, values.shape)
    dirt = noise_words("padding", min(count, _NOISE_PERIOD)) % 2**layout.bits
    stream = np.resize(dirt.astype(code_type(lookup(dtype))), count)
    stream[place] = values + layout.offset
    return {"data": stored(layout, pack(dtype, stream), values.shape), "shape": values.shape}


def _unwrapped(layout: PackedLayout) -> tuple[int, int]:
    """The least and the greatest code that the offset leaves in range."""
    return max(-layout.offset, 0), 2**layout.bits - 1 - max(layout.offset, 0)
