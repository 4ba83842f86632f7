"""What the bytes of ggml's block types mean."""

import numpy as np

from dtype_reference.dtypes import Array, layout_of
from dtype_reference.ggml_fields import read_codes, values_of
from dtype_reference.ggml_layouts import Layout, Numbers
from dtype_reference.sizes import nbytes


def ggml_decode(dtype: str, data: bytes, count: int) -> Array:
    """The `count` float32 numbers that whole blocks stand for."""
    layout = layout_of(dtype)
    blocks = split_bytes(dtype, data, count)
    # All of this is exact in float64, so each value is rounded once.
    with np.errstate(all="ignore"):
        values = product(layout, (layout.quants, *layout.scales), blocks)
        if layout.added:
            values += product(layout, layout.added, blocks)
        if layout.subtracted:
            values -= product(layout, layout.subtracted, blocks)
        return values.astype(np.float32).ravel()


def split_bytes(dtype: str, data: bytes, count: int) -> Array:
    """The data as [blocks, bytes]."""
    if not isinstance(data, bytes | bytearray):
        raise ValueError(f"expected bytes, got {type(data).__name__}")
    if len(data) != nbytes(dtype, count):
        raise ValueError(
            f"{count} elements of {dtype} take {nbytes(dtype, count)} bytes, not {len(data)}"
        )
    size = layout_of(dtype).quants.length
    return np.frombuffer(data, np.uint8).reshape(count // size, nbytes(dtype, size))


def product(layout: Layout, factors: tuple[Numbers, ...], blocks: Array) -> Array:
    """For each element of each block, the product of those of these numbers that cover it."""
    size = layout.quants.length
    result = np.ones((len(blocks), size))
    for numbers in factors:
        values = values_of(numbers, read_codes(layout, numbers, blocks))
        result *= np.repeat(values, size // numbers.length, axis=1)
    return result
