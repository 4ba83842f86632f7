"""What the adapters of group quantisers share: they convert zero points, and rows of bits."""

from typing import Any

import numpy as np

from dtype_reference.dtypes import Array


def require_whole_groups(matrix: Array, group_shape: tuple[int, ...]) -> None:
    if matrix.shape[0] % group_shape[0] or matrix.shape[1] % group_shape[1]:
        raise NotImplementedError("it needs whole groups")


def zero_points_of(scales: Array, offsets: Array, low: int, high: int) -> Any:
    """For a library that has a zero point from `low` to `high` in place of an offset."""
    zero_points = -offsets.astype(np.float64) / np.where(scales == 0, 1, scales)
    zero_points = zero_points.round().clip(low, high)
    if (-zero_points * scales != offsets).any():
        raise NotImplementedError("its offset is minus a zero point times the scale")
    return zero_points.astype(np.int64)


def packed_rows(values: Array, bits: int) -> Any:
    """Each row as bytes, with its low bits first."""
    each_bit = np.unpackbits(values.astype(np.uint8)[..., None], -1, bits, "little")
    return np.packbits(each_bit.reshape(len(values), -1), -1, "little")


def unpacked_rows(data: Array, bits: int, columns: int) -> Any:
    each_bit = np.unpackbits(data.reshape(len(data), -1), -1, columns * bits, "little")
    return np.packbits(each_bit.reshape(len(data), columns, bits), -1, "little")[..., 0]
