"""Pack and unpack a matrix of codes in a kernel's layout."""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, checked_values, lookup, to_float32
from dtype_reference.layouts.known import GPTQ_WEIGHTS, PACKED_LAYOUTS, PackedLayout
from dtype_reference.layouts.order import places
from dtype_reference.storage.packing import pack, unpack
from dtype_reference.storage.sizes import nbytes


def pack_layout(layout: str | PackedLayout, values: ArrayLike) -> bytes:
    """The bytes of a matrix of unsigned codes. One that its offset takes out of range wraps."""
    own = layout_named(layout)
    dtype = f"uint{own.bits}"
    codes = checked_values(values, lookup(dtype))
    place, count = places(own, codes.shape)
    stream = np.full(count, own.padding or 0, codes.dtype)
    stream[place] = _wrapped(codes, own.offset, own.bits)
    return stored(own, pack(dtype, stream), codes.shape)


def unpack_layout(layout: str | PackedLayout, data: bytes, shape: tuple[int, ...]) -> Array:
    """The matrix of codes, as int64."""
    own = layout_named(layout)
    dtype = f"uint{own.bits}"
    place, count = places(own, shape)
    if len(data) != nbytes(dtype, count):
        raise ValueError(f"the shape {shape} takes {nbytes(dtype, count)} bytes, not {len(data)}")
    stream = unpack(dtype, _streamed(own, data, shape), count)
    return _wrapped(stream[place], -own.offset, own.bits)


def gptq_dequantize(
    layout: str | PackedLayout, data: bytes, zero_data: bytes, scales: ArrayLike, g_idx: ArrayLike
) -> Array:
    """GPTQ's weights [inputs, outputs] as float32. Input k is in the group g_idx[k].

    `scales` are [groups, outputs], and so are the zero points, which have this layout. The weights
    have their width. In the first format a stored 15 is read as 0, and likewise at other widths.
    Some of GPTQ's own kernels read it as 16.
    """
    factors = to_float32(scales)
    zero_points = unpack_layout(layout, zero_data, factors.shape)
    group_count, outputs = factors.shape
    groups = checked_values(g_idx, lookup("uint32"))
    if groups.ndim != 1 or (groups >= group_count).any():
        raise ValueError(f"`g_idx` must list one of the {group_count} groups for each input")
    codes = unpack_layout(gptq_weights(layout), data, (groups.size, outputs))
    steps = codes - zero_points[groups]
    return np.asarray(steps * factors[groups], np.float32)


def gptq_weights(layout: str | PackedLayout) -> PackedLayout:
    """The layout of the weights whose zero points have this one."""
    return PACKED_LAYOUTS[GPTQ_WEIGHTS.get(str(layout), "gptq")]


def stored(layout: PackedLayout, stream: bytes, shape: tuple[int, ...]) -> bytes:
    """The stream's words, in the order in which they are stored."""
    if layout.words_of_a_column == 1:
        return stream
    _, columns = shape
    return _transposed_words(stream, columns, layout.words_of_a_column)


def _streamed(layout: PackedLayout, data: bytes, shape: tuple[int, ...]) -> bytes:
    """The inverse of `stored`."""
    if layout.words_of_a_column == 1:
        return data
    _, columns = shape
    return _transposed_words(data, layout.words_of_a_column, columns)


def _transposed_words(data: bytes, rows: int, columns: int) -> bytes:
    """The data is a run of matrices of 32-bit words, and each is transposed."""
    if not data:
        return data
    words = np.frombuffer(data, np.uint32)
    matrices = words.reshape(words.size // (rows * columns), rows, columns)
    return matrices.swapaxes(1, 2).tobytes()


def layout_named(layout: str | PackedLayout) -> PackedLayout:
    if isinstance(layout, PackedLayout):
        return layout
    if layout not in PACKED_LAYOUTS:
        raise ValueError(f"{layout!r} is not one of the layouts {', '.join(PACKED_LAYOUTS)}")
    return PACKED_LAYOUTS[layout]


def _wrapped(codes: Array, offset: int, bits: int) -> Array:
    """The low bits of each code plus the offset, as int64."""
    sums = codes.astype(np.int64) + offset
    return np.asarray(sums & (2**bits - 1))
