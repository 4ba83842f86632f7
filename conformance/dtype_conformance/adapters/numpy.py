"""NumPy. Its `bool1` is `packbits` and `unpackbits` with `bitorder="little"`."""

import numpy as np

from dtype_conformance.adapters.arrays import NUMPY_TYPES, NumpyTypes
from dtype_reference.dtypes import Array

LIBRARY = f"numpy {np.__version__}"

_types = NumpyTypes(NUMPY_TYPES)
element_bytes = _types.element_bytes
nbytes = _types.nbytes
tensor_nbytes = _types.tensor_nbytes
cast = _types.cast
from_dlpack = np.from_dlpack


def finite_limits(dtype: str) -> tuple[int, int]:
    info = np.finfo(_types.dtype(dtype))
    least, greatest = (int(limit.view(f"u{limit.itemsize}")) for limit in (info.min, info.max))
    return least, greatest


def pack(dtype: str, values: Array) -> bytes:
    if dtype == "bool1":
        return np.packbits(values, bitorder="little").tobytes()
    return _types.pack(dtype, values)


def unpack(dtype: str, data: bytes, count: int) -> Array:
    if dtype == "bool1":
        return np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little")
    return _types.unpack(dtype, data, count)


def make_tensor(dtype: str, codes: Array, read_only: bool = False) -> Array:
    tensor = codes.view(_types.dtype(dtype))
    tensor.flags.writeable = not read_only
    return tensor


def read_tensor(tensor: Array) -> tuple[str, Array]:
    return tensor.dtype.name, tensor
