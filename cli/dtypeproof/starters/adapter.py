"""An adapter between dtypeproof and your library: `dtypeproof check adapter.py`.

NumPy stands in for your library here: call your own in its place. Every function is optional.
Raise NotImplementedError for a dtype that you do not have, and ValueError to refuse an input.
"""

import numpy as np
from numpy.typing import NDArray

LIBRARY = "my library"

FLOATS = ("float16", "float32")


def nbytes(dtype: str, count: int) -> int:
    """The bytes that `count` packed elements take."""
    if dtype != "bool1":
        raise NotImplementedError
    return (count + 7) // 8


def pack(dtype: str, values: NDArray[np.int64]) -> bytes:
    if dtype != "bool1":
        raise NotImplementedError
    return np.packbits(values.astype(bool), bitorder="little").tobytes()


def unpack(dtype: str, data: bytes, count: int) -> NDArray[np.uint8]:
    if dtype != "bool1":
        raise NotImplementedError
    return np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little")


def cast(source: str, target: str, codes: NDArray[np.generic]) -> NDArray[np.generic]:
    """`codes` are bit patterns, and the result is read as bit patterns too."""
    if source not in FLOATS or target not in FLOATS:
        raise NotImplementedError
    with np.errstate(all="ignore"):
        return codes.view(source).astype(target)
