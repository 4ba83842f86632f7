"""The operations of a library whose dtypes are NumPy dtypes, with one element to an item."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtype_reference.dtypes import Array


class NumpyTypes:
    def __init__(self, types: Mapping[str, Any]) -> None:
        self._types = types

    def dtype(self, name: str) -> np.dtype[Any]:
        if name not in self._types:
            raise NotImplementedError(f"it has no {name}")
        dtype: np.dtype[Any] = np.dtype(self._types[name])
        return dtype

    def element_bytes(self, dtype: str) -> int:
        return self.dtype(dtype).itemsize

    def cast(self, source: str, target: str, codes: Array) -> Array:
        old, new = self.dtype(source), self.dtype(target)
        if not np.can_cast(old, new, "unsafe"):
            raise NotImplementedError(f"it has no cast from {source} to {target}")
        with np.errstate(all="ignore"):
            return codes.view(old).astype(new)

    def cast_view(
        self,
        source: str,
        target: str,
        memory: Array,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        start: int,
    ) -> Array:
        in_bytes = [stride * memory.itemsize for stride in strides]
        view = np.ndarray(shape, memory.dtype, memory, start * memory.itemsize, in_bytes)
        return self.cast(source, target, view).ravel()


NUMPY_TYPES = {
    name: np.dtype(name)
    for name in (
        *("bool", "float16", "float32", "float64"),
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    )
}
