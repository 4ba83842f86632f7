"""The steps that all encoders share, ggml's among them."""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_axis import rounded_to


def finite_float32(reals: ArrayLike) -> Array:
    """The nearest float32 numbers. An array of those is not copied."""
    try:
        with np.errstate(all="ignore"):
            numbers = np.asarray(np.float32(reals))  # type: ignore[arg-type]
    except (TypeError, OverflowError) as error:
        raise ValueError(f"expected real numbers: {error}") from None
    if not np.isfinite(numbers).all():
        raise ValueError("only finite float32 numbers can be encoded in a block format")
    return numbers


def largest_magnitudes(blocks: Array) -> Array:
    """The amax of each block, with an axis of length 1 in place of its elements."""
    return np.asarray(np.abs(blocks).max(axis=-1, keepdims=True))


def nearest_level(levels: Array, numbers: Array) -> Array:
    """The index of the nearest of a few rising levels. A tie takes the lower."""
    midpoints = (levels[:-1] + levels[1:]) / 2
    indices = np.zeros_like(numbers, np.uint8)
    for midpoint in midpoints:
        indices += (numbers > midpoint).view(np.uint8)
    return indices


def narrowed(real_dtype: str, reals: Array) -> Array:
    """Float32 numbers rounded to `real_dtype`, and still held as float32."""
    if real_dtype == "float32":
        return reals
    return rounded_to(real_dtype, reals).astype(np.float32)
