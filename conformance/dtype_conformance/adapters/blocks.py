"""What the adapters of block formats share: which calls to decline, and the order of nibbles."""

from collections.abc import Collection
from typing import Any

import numpy as np

from dtype_reference.dtypes import Array, block_of


def require_whole_blocks(dtype: str, matrix: Array, dtypes: Collection[str]) -> None:
    """For a library which says that it takes only whole blocks."""
    if dtype not in dtypes:
        raise NotImplementedError(f"it has no {dtype}")
    if matrix.ndim != 2 or not matrix.size or matrix.shape[1] % block_of(dtype).size:
        raise NotImplementedError("it takes only matrices of whole blocks")


def two_to_a_byte(codes: Array) -> Any:
    """With the first of each pair in the low nibble."""
    return codes[:, ::2] | codes[:, 1::2] << 4


def one_to_a_byte(packed: Array) -> Array:
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(len(packed), -1)
