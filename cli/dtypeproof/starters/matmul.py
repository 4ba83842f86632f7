"""An adapter for a matmul with quantised weights: `dtypeproof check adapter.py`.

`my_kernel` stands in for your kernel. Raise NotImplementedError for any dtype, shape, size of
group or zero point that it does not take. It is judged on the rest.
"""

import numpy as np
from numpy.typing import NDArray

LIBRARY = "my library"

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


def my_kernel(reals: Floats, values: Integers, scales: Floats, zero_points: Integers) -> Floats:
    groups = values.reshape(*scales.shape, -1)
    weights = (groups - zero_points[..., None]).astype(np.float32) * scales[..., None]
    return np.asarray(reals @ weights.reshape(values.shape).T)


def quantized_matmul(
    dtype: str,
    reals: Floats,  # [M, K]
    values: Integers,  # [N, K], one code to an item: pack them as your kernel wants them
    scales: Floats,  # [N, groups]
    zero_points: Integers,  # [N, groups]
    block_size: int,  # the weights in a group, or 0 if a whole row is one
) -> Floats:
    """The product [M, N]."""
    if dtype != "uint4" or block_size not in (32, 64, 128) or values.shape[1] % block_size:
        raise NotImplementedError
    return my_kernel(reals, values, scales, zero_points)  # REPLACE with a call of your kernel
