"""Parts of a tensor: some rows that a loader is asked for, and a view that a saver is given."""

import math

import numpy as np

from dtype_reference.dtypes import lookup_any
from dtype_reference.files.header import Entry, Tensor
from dtype_reference.files.reading import read_tensor
from dtype_reference.storage.sizes import element_bits, nbytes


def read_rows(entry: Entry, first_row: int, row_count: int) -> Tensor:
    """Indices `first_row` on of the outermost axis. A row must fill whole bytes."""
    dtype = str(entry.dtype)
    if not entry.shape or first_row + row_count > entry.shape[0]:
        raise ValueError(f"a tensor of shape {entry.shape} does not have these rows")
    row_shape = entry.shape[1:]
    row_length = math.prod(row_shape)
    row_bytes = nbytes(dtype, row_length)
    if row_length * lookup_any(dtype).bits % 8:
        raise ValueError("a row ends inside a byte")
    start = first_row * row_bytes
    return dtype, (row_count, *row_shape), read_tensor(entry, start, start + row_count * row_bytes)


def view_of(tensor: Tensor, view: str) -> Tensor:
    """The elements of `tensor.T` if the view is "transposed", or else of `tensor[1:, ::2]`."""
    dtype, shape, data = tensor
    item_size, spare_bits = divmod(element_bits(dtype), 8)
    if spare_bits or len(shape) < 2:
        raise ValueError("a view needs two axes, and elements of whole bytes")
    elements = np.frombuffer(data, f"V{item_size}").reshape(shape)
    seen = elements.T if view == "transposed" else elements[1:, ::2]
    return dtype, seen.shape, seen.tobytes()
