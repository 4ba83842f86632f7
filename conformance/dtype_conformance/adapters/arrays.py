"""The operations of a library whose dtypes are NumPy dtypes, with one element to an item."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtype_reference.dtypes import Array
from dtype_spec.dtypes import WIDTHS


class NumpyTypes:
    def __init__(self, types: Mapping[str, Any]) -> None:
        self._types = types

    def dtype(self, name: str) -> np.dtype[Any]:
        if name not in self._types:
            raise NotImplementedError(f"it has no {name}")
        dtype: np.dtype[Any] = np.dtype(self._types[name])
        return dtype

    def dense(self, name: str) -> np.dtype[Any]:
        """The dtype, if an array of it is the dense stream."""
        if self.dtype(name).itemsize * 8 != WIDTHS[name]:
            raise NotImplementedError(f"it keeps one {name} in a byte")
        return self.dtype(name)

    def element_bytes(self, dtype: str) -> int:
        return self.dtype(dtype).itemsize

    def nbytes(self, dtype: str, count: int) -> int:
        return self.tensor_nbytes(dtype, (count,))

    def tensor_nbytes(self, dtype: str, shape: tuple[int, ...]) -> int:
        # A broadcast view has the size without the memory.
        return np.broadcast_to(np.zeros((), self.dense(dtype)), shape).nbytes

    def pack(self, dtype: str, values: Array) -> bytes:
        item = self.dense(dtype)
        if "float" in dtype:
            return values.astype(f"u{item.itemsize}").view(item).tobytes()
        return values.astype(item).tobytes()

    def unpack(self, dtype: str, data: bytes, count: int) -> Array:
        array = np.frombuffer(data, self.dense(dtype), count)
        return array.view(f"u{array.itemsize}") if "float" in dtype else array

    def cast(self, source: str, target: str, codes: Array) -> Array:
        old, new = self.dtype(source), self.dtype(target)
        if not np.can_cast(old, new, "unsafe"):
            raise NotImplementedError(f"it has no cast from {source} to {target}")
        with np.errstate(all="ignore"):
            return codes.view(old).astype(new)


NUMPY_TYPES = {
    name: np.dtype(name)
    for name in (
        *("bool", "float16", "float32", "float64"),
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    )
}
