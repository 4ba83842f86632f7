"""An adapter between dtypeproof and your group quantiser: `dtypeproof check groups.py`.

The two `_my_` functions stand in for your library: call your own in their place. A number comes
back as value * scale + offset, so a zero point is an offset of -zero point * scale. Raise
NotImplementedError for a dtype or a shape that you do not have. Either function is optional.
"""

import numpy as np
from numpy.typing import NDArray

LIBRARY = "my library"

Reals = NDArray[np.float32]
Values = NDArray[np.int64]


def _my_quantize(weights: Reals, size: int) -> tuple[Values, Reals, Reals]:
    groups = weights.reshape(len(weights), -1, size)
    least = groups.min(axis=-1)
    scales = (groups.max(axis=-1) - least) / np.float32(15)
    steps = (groups - least[..., None]) / np.where(scales == 0, 1, scales)[..., None]
    return steps.round().astype(np.int64).reshape(weights.shape), scales, least


def _my_dequantize(values: Values, scales: Reals, offsets: Reals, size: int) -> Reals:
    return values.astype(np.float32) * scales.repeat(size, axis=1) + offsets.repeat(size, axis=1)


def group_encode(
    dtype: str, reals: Reals, group_shape: tuple[int, int]
) -> tuple[Values, Reals, Reals]:
    """The value of each number, and the scale and the offset of each group."""
    if dtype != "uint4" or group_shape[0] != 1 or reals.shape[1] % group_shape[1]:
        raise NotImplementedError("it has uint4, in whole groups along a row")
    return _my_quantize(reals, group_shape[1])  # REPLACE with yours


def group_decode(
    dtype: str, values: Values, scales: Reals, offsets: Reals, group_shape: tuple[int, int]
) -> Reals:
    if dtype != "uint4" or group_shape[0] != 1 or values.shape[1] % group_shape[1]:
        raise NotImplementedError("it has uint4, in whole groups along a row")
    return _my_dequantize(values, scales, offsets, group_shape[1])  # REPLACE with yours
