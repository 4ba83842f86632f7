"""The operations of a library whose dtypes are NumPy dtypes, with one element to an item."""

from typing import Any

import numpy as np

from dtype_reference.dtypes import Array

NUMPY_TYPES = {
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def numpy_type(dtype: str) -> Any:
    if dtype not in NUMPY_TYPES:
        raise NotImplementedError(f"it has no {dtype}")
    return np.bool_ if dtype == "bool" else getattr(np, dtype)


def as_type(codes: Array, old: Any, new: Any) -> Any:
    if not np.can_cast(old, new, "unsafe"):
        raise NotImplementedError(f"it has no cast from {np.dtype(old)} to {np.dtype(new)}")
    with np.errstate(all="ignore"):
        return codes.view(old).astype(new)


def view_of(memory: Array, shape: tuple[int, ...], strides: tuple[int, ...], start: int) -> Array:
    in_bytes = [stride * memory.itemsize for stride in strides]
    return np.ndarray(shape, memory.dtype, memory, start * memory.itemsize, in_bytes)


def codes_of_limits(info: Any) -> tuple[int, ...]:
    return tuple(int(limit.view(f"u{limit.itemsize}")) for limit in (info.min, info.max))
