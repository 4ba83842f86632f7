"""PyArrow, whose boolean arrays are `bool1`."""

from typing import Any

import numpy as np
import pyarrow as pa

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_reference.dtypes import Array

LIBRARY = f"pyarrow {pa.__version__}"
PROFILE = "arrow"

# Arrow tells the size of an array only once it has one.
_LONGEST_ARRAY = 2**25


def _numpy_type(dtype: str) -> np.dtype[Any]:
    if dtype not in NUMPY_TYPES:
        raise NotImplementedError(f"it has no {dtype}")
    return NUMPY_TYPES[dtype]


def _stored_type(dtype: str) -> Any:
    if dtype == "bool":
        raise NotImplementedError("it stores a bool as a bit")
    return pa.bool_() if dtype == "bool1" else pa.from_numpy_dtype(_numpy_type(dtype))


def _from_bytes(dtype: str, data: bytes, count: int, start: int = 0) -> Any:
    return pa.Array.from_buffers(
        _stored_type(dtype), count, [None, pa.py_buffer(data)], offset=start
    )


def element_bits(dtype: str) -> int:
    return int(_stored_type(dtype).bit_width)


def nbytes(dtype: str, count: int) -> int:
    item = _stored_type(dtype)
    if count > _LONGEST_ARRAY:
        raise NotImplementedError("it has no size without an array")
    return int(pa.array(np.zeros(count, item.to_pandas_dtype()), item).nbytes)


def pack(dtype: str, values: Array) -> bytes:
    item = _stored_type(dtype)
    if pa.types.is_floating(item):
        values = values.astype(f"u{item.byte_width}").view(dtype)
    array = pa.array(values.astype(bool) if dtype == "bool1" else values, item)
    # A buffer may be longer than its array.
    return bytes(array.buffers()[1])[: array.nbytes]


def unpack(dtype: str, data: bytes, count: int, offset: int = 0) -> Array:
    start, unaligned = divmod(offset, element_bits(dtype))
    if unaligned:
        raise NotImplementedError("a slice starts at an element")
    values: Array = _from_bytes(dtype, data, count, start).to_numpy(zero_copy_only=False)
    return values.view(f"u{values.itemsize}") if values.dtype.kind == "f" else values


def bool_get(dtype: str, shape: tuple[int, ...], data: bytes, index: int) -> bool:
    if dtype != "bool1" or len(shape) != 1:
        raise NotImplementedError("only flat boolean arrays")
    return bool(_from_bytes(dtype, data, shape[0])[index].as_py())


def tensors_equal(dtype: str, shape: tuple[int, ...], data: bytes, other: bytes) -> bool:
    if len(shape) != 1:
        raise NotImplementedError("only flat arrays")
    return bool(_from_bytes(dtype, data, shape[0]).equals(_from_bytes(dtype, other, shape[0])))


def cast(source: str, target: str, codes: Array) -> Array:
    # A safe cast refuses whatever it would have to round. Arrow's own NotImplementedError says
    # which pairs it lacks.
    array = pa.array(codes.view(_numpy_type(source)))
    converted = array.cast(pa.from_numpy_dtype(_numpy_type(target)), safe=False)
    return np.asarray(converted.to_numpy(zero_copy_only=False))


def from_dlpack(producer: object) -> Any:
    if not hasattr(pa.Tensor, "from_dlpack"):
        raise NotImplementedError("this release only exports")
    return pa.Tensor.from_dlpack(producer)


def make_tensor(dtype: str, codes: Array, read_only: bool = False) -> Any:
    """A `pa.Array`, which is always read-only, where one will do, and otherwise a `pa.Tensor`."""
    values = codes.view(_stored_type(dtype).to_pandas_dtype())
    if values.ndim == 1 and values.flags.contiguous:
        return pa.array(values)
    if dtype == "bool1" or read_only:
        raise NotImplementedError("only flat arrays")
    return pa.Tensor.from_numpy(values)


def read_tensor(tensor: Any) -> tuple[str, Array]:
    values = tensor.to_numpy()
    return values.dtype.name, values
