"""How much room elements take in the dense bit stream."""

import math
from collections.abc import Iterable, Sequence

from dtype_reference.dtypes import lookup, whole_number


def element_bits(dtype: str) -> int:
    """The width of one element in the stream."""
    return lookup(dtype).bits


def element_bytes(dtype: str) -> int:
    """The bytes that one element takes on its own."""
    return whole_bytes(element_bits(dtype))


def nbytes(dtype: str, count: int) -> int:
    """The bytes that `count` packed elements take."""
    return whole_bytes(element_bits(dtype) * natural(count))


def tensor_nbytes(dtype: str, shape: Sequence[int]) -> int:
    """The bytes that a packed tensor takes. Rows are not aligned."""
    return nbytes(dtype, element_count(shape))


def element_count(shape: Sequence[int]) -> int:
    """The product of the dimensions, which is 1 at rank 0."""
    if not isinstance(shape, Iterable):
        raise ValueError(f"a shape is a sequence of dimensions, not {shape!r}")
    return math.prod(natural(dimension) for dimension in shape)


def whole_bytes(bits: int) -> int:
    return (bits + 7) // 8


def natural(number: int) -> int:
    """A count or an offset as a Python integer."""
    number = whole_number(number)
    if number < 0:
        raise ValueError(f"a count, dimension or offset cannot be negative, got {number}")
    return number
