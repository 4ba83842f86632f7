"""NumPy. Its `bool1` is `packbits` and `unpackbits` with `bitorder="little"`."""

import numpy as np

from dtype_conformance.adapters.arrays import NUMPY_TYPES, NumpyTypes
from dtype_reference.dtypes import Array

LIBRARY = f"numpy {np.__version__}"

_types = NumpyTypes(NUMPY_TYPES)
element_bytes = _types.element_bytes
cast = _types.cast
cast_view = _types.cast_view
from_dlpack = np.from_dlpack


def finite_limits(dtype: str) -> tuple[int, int]:
    info = np.finfo(_types.dtype(dtype))
    least, greatest = (int(limit.view(f"u{limit.itemsize}")) for limit in (info.min, info.max))
    return least, greatest


def nbytes(dtype: str, count: int) -> int:
    return tensor_nbytes(dtype, (count,))


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    # A broadcast view has the size without the memory.
    return np.broadcast_to(np.zeros((), _types.dtype(dtype)), shape).nbytes


def pack(dtype: str, values: Array) -> bytes:
    if dtype == "bool1":
        return np.packbits(values, bitorder="little").tobytes()
    item = _types.dtype(dtype)
    if item.kind == "f":
        return values.astype(f"u{item.itemsize}").view(item).tobytes()
    return values.astype(item).tobytes()


def unpack(dtype: str, data: bytes, count: int) -> Array:
    if dtype == "bool1":
        return np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little")
    array = np.frombuffer(data, _types.dtype(dtype), count)
    return array.view(f"u{array.itemsize}") if array.dtype.kind == "f" else array


def make_tensor(dtype: str, codes: Array, read_only: bool = False) -> Array:
    tensor = codes.view(_types.dtype(dtype))
    tensor.flags.writeable = not read_only
    return tensor


def read_tensor(tensor: Array) -> tuple[str, Array]:
    return tensor.dtype.name, tensor
