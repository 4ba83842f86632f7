"""An adapter for casts between dtypes: `dtypeproof check adapter.py`.

The `my_` functions stand in for your library. Raise NotImplementedError for a pair that it lacks.
"""

import numpy as np
from numpy.typing import NDArray

LIBRARY = "my library"


def my_to_bfloat16(numbers: NDArray[np.float32]) -> NDArray[np.uint16]:
    bits = numbers.view(np.uint32)
    is_odd = (bits >> 16) & 1
    rounded = (bits + 0x7FFF + is_odd) >> 16
    return np.where(np.isnan(numbers), 0x7FC0, rounded).astype(np.uint16)


def my_from_bfloat16(codes: NDArray[np.generic]) -> NDArray[np.float32]:
    return (codes.astype(np.uint32) << 16).view(np.float32)


def cast(source: str, target: str, codes: NDArray[np.generic]) -> NDArray[np.generic]:
    """`codes` are bit patterns, and the result is read as bit patterns too."""
    if (source, target) == ("float32", "bfloat16"):
        return my_to_bfloat16(codes.view(np.float32))  # REPLACE with a call of your library
    if (source, target) == ("bfloat16", "float32"):
        return my_from_bfloat16(codes)  # REPLACE with a call of your library
    raise NotImplementedError
