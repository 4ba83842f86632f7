"""How much room elements take in the dense bit stream, or in ggml's blocks."""

import math
from collections.abc import Iterable, Sequence

from dtype_reference.dtypes import lookup, lookup_any, whole_number
from dtype_reference.formats.ggml_structs import Struct, block_bytes


def element_bits(dtype: str) -> int:
    """The width of one element in the stream."""
    return lookup(dtype).bits


def element_bytes(dtype: str) -> int:
    """The bytes that one element takes on its own."""
    return whole_bytes(element_bits(dtype))


def nbytes(dtype: str, count: int) -> int:
    """The bytes that `count` packed elements take."""
    if struct := lookup_any(dtype).struct:
        return _whole_blocks(struct, count) * block_bytes(struct)
    return whole_bytes(element_bits(dtype) * natural(count))


def tensor_nbytes(dtype: str, shape: Sequence[int]) -> int:
    """The bytes that a packed tensor takes. Rows are not aligned, but in ggml's types."""
    size = nbytes(dtype, element_count(shape))
    if struct := lookup_any(dtype).struct:
        _whole_blocks(struct, shape[-1])
    return size


def element_count(shape: Sequence[int]) -> int:
    """The product of the dimensions, which is 1 at rank 0."""
    if not isinstance(shape, Iterable):
        raise ValueError(f"a shape is a sequence of dimensions, not {shape!r}")
    return math.prod(natural(dimension) for dimension in shape)


def _whole_blocks(struct: Struct, count: int) -> int:
    size = struct.quants.length
    blocks, rest = divmod(natural(count), size)
    if rest:
        raise ValueError(f"a row of {count} elements is no whole number of blocks of {size}")
    return blocks


def whole_bytes(bits: int) -> int:
    return (bits + 7) // 8


def natural(number: int) -> int:
    """A count or an offset as a Python integer."""
    number = whole_number(number)
    if number < 0:
        raise ValueError(f"a count, dimension or offset cannot be negative, got {number}")
    return number
