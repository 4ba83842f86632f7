"""Strategies for arrays of any length, drawn from few choices so that they shrink quickly."""

import math

import numpy as np
from hypothesis import strategies as st

from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.storage.sizes import whole_bytes

MOST_ELEMENTS = 5000

counts = st.integers(0, 70) | st.integers(0, MOST_ELEMENTS)
generators = st.integers(0, 2**32).map(np.random.default_rng)
# No grid asks for more dimensions, and small libraries have no more.
shapes = (
    st.lists(st.integers(0, 9) | st.integers(0, 300), max_size=4)
    .map(tuple)
    .filter(lambda shape: math.prod(shape) <= MOST_ELEMENTS)
)


def integers(low: int, high: int, count: int) -> st.SearchStrategy[Array]:
    """A short pattern over and over, or noise."""
    patterns = st.lists(st.integers(low, high), min_size=1, max_size=8)
    return patterns.map(lambda pattern: np.resize(np.array(pattern, np.int64), count)) | (
        generators.map(lambda random: random.integers(low, high, count, endpoint=True))
    )


def elements(dtype: str, count: int) -> st.SearchStrategy[Array]:
    low, high = limits(lookup(dtype))
    return integers(low, min(high, 2**63 - 1), count)


def streams(dtype: str, count: int, offset: int = 0, spare: int = 0) -> st.SearchStrategy[bytes]:
    """The bytes that hold these elements and any bits around them, and `spare` bytes more."""
    size = whole_bytes(offset + count * lookup(dtype).bits) + spare
    raw = integers(0, 1 if dtype == "bool" else 255, size)
    return raw.map(lambda numbers: numbers.astype(np.uint8).tobytes())
