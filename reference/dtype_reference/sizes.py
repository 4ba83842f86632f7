"""How much room elements take in the dense bit stream."""

import math
import operator
from collections.abc import Sequence

from dtype_reference.dtypes import lookup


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
    return math.prod(natural(dimension) for dimension in shape)


def whole_bytes(bits: int) -> int:
    return (bits + 7) // 8


def natural(number: int) -> int:
    """A count or an offset as a Python integer, which cannot wrap as NumPy's do."""
    if number < 0:
        raise ValueError(f"a count, dimension or offset cannot be negative, got {number}")
    return operator.index(number)
