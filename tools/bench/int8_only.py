"""An adapter with one operation for one dtype, as a kernel's author would start with."""

import numpy as np
from numpy.typing import NDArray


def quantize_tensor(
    dtype: str,
    reals: NDArray[np.float32],
    scales: NDArray[np.float32],
    zero_points: NDArray[np.int64],
    axis: int,
    block_size: int,
) -> NDArray[np.int64]:
    if dtype != "int8" or block_size:
        raise NotImplementedError
    shape = [1] * reals.ndim
    shape[axis] = -1
    codes = np.rint(reals / scales.reshape(shape)) + zero_points.reshape(shape)
    return np.asarray(codes.clip(-128, 127), np.int64)
