"""The reference's groups, and the other right ways to round what comes back."""

from typing import Any

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.groups import coding
from dtype_reference.groups.cutting import spread
from dtype_reference.quantization.per_axis import rounded_once


def group_encode(
    dtype: str, reals: Array, group_shape: tuple[int, ...], real_dtype: str = "float32"
) -> tuple[Array, Array, Array]:
    """An encoder may work in `real_dtype`, and need not."""
    return coding.group_encode(dtype, reals, group_shape)


def group_decode(
    dtype: str,
    values: Array,
    scales: Array,
    offsets: Array,
    group_shape: tuple[int, ...],
    real_dtype: str = "float32",
    rounds: str = "",
    zeros: str = "",
) -> Array:
    if rounds:
        ones, nothing = np.ones_like(scales), np.zeros_like(offsets)
        numbers = coding.group_decode(dtype, values, ones, nothing, group_shape)
        products = numbers.astype(np.float64) * spread(scales, values.shape, group_shape)
        if rounds == "twice":
            products = rounded_once(real_dtype, products)
        sums = products + spread(offsets, values.shape, group_shape)
        return rounded_once(real_dtype, sums).astype(np.float32)
    # So that the spec is put to the reference's own default too.
    options: dict[str, Any] = {} if real_dtype == "float32" else {"real_dtype": real_dtype}
    reals = coding.group_decode(dtype, values, scales, offsets, group_shape, **options)
    if zeros:
        reals[reals == 0] = -0.0 if zeros == "negative" else 0.0
    return reals
