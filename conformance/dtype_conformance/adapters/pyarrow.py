"""PyArrow, whose boolean arrays are `bool1`."""

from typing import Any

import numpy as np
import pyarrow as pa

from dtype_conformance.adapters.arrays import numpy_type
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array, lookup

require_release("pyarrow", pa.__version__)

LIBRARY = f"pyarrow {pa.__version__}"
PROFILE = "arrow"

# Arrow tells the size of an array only once it has one.
_LONGEST_ARRAY = 2**25


def _stored_type(dtype: str) -> Any:
    if dtype == "bool":
        raise NotImplementedError("it stores a bool as a bit")
    return pa.from_numpy_dtype(_unpacked_type(dtype))


def _unpacked_type(dtype: str) -> Any:
    """The NumPy type from which Arrow makes an array of this dtype."""
    return numpy_type("bool" if dtype == "bool1" else dtype)


def _code_type(dtype: str) -> Any:
    """A float goes in and out as its bits, since a Python float would change a NaN's."""
    return _stored_type(dtype.replace("float", "uint"))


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
    return int(pa.array(np.zeros(count, _unpacked_type(dtype)), item).nbytes)


def pack(dtype: str, values: Array) -> bytes:
    item = _stored_type(dtype)
    # From a list, as Arrow would keep the bytes of a NumPy array without writing any.
    elements = (values.astype(bool) if dtype == "bool1" else values).tolist()
    array = pa.array(elements, _code_type(dtype)).view(item)
    # A buffer may be longer than its array, and Arrow says how much of it is used.
    return bytes(array.buffers()[1])[: array.nbytes]


def unpack(dtype: str, data: bytes, count: int, offset: int = 0) -> Array:
    if offset % element_bits(dtype):
        raise NotImplementedError("a slice starts at an element")
    array = _from_bytes(dtype, data, count, offset // lookup(dtype).bits)
    # By way of a list, as NumPy would be the one to read the bytes of `to_numpy`.
    elements = array.view(_code_type(dtype)).to_pylist()
    return np.array(elements, np.uint64 if dtype in ("uint64", "float64") else np.int64)


def bool_get(dtype: str, shape: tuple[int, ...], data: bytes, index: int) -> bool:
    if dtype != "bool1" or len(shape) != 1:
        raise NotImplementedError("only flat boolean arrays")
    return bool(_from_bytes(dtype, data, shape[0])[index].as_py())


def tensors_equal(dtype: str, shape: tuple[int, ...], data: bytes, other: bytes) -> bool:
    if len(shape) != 1:
        raise NotImplementedError("only flat arrays")
    first = _from_bytes(dtype, data, shape[0])
    second = _from_bytes(dtype, other, shape[0])
    return bool(first.equals(second))


def cast(source: str, target: str, codes: Array) -> Array:
    # A safe cast refuses whatever it would have to round. Arrow's own NotImplementedError says
    # which pairs it lacks.
    array = pa.array(codes.view(numpy_type(source)))
    converted = array.cast(pa.from_numpy_dtype(numpy_type(target)), safe=False)
    return np.asarray(converted.to_numpy(zero_copy_only=False))


def from_dlpack(producer: object) -> Any:
    if not hasattr(pa.Tensor, "from_dlpack"):
        raise NotImplementedError("this release only exports")
    return pa.Tensor.from_dlpack(producer)


def make_tensor(dtype: str, codes: Array, read_only: bool = False) -> Any:
    """A `pa.Array`, which is always read-only, where one will do, and otherwise a `pa.Tensor`."""
    item = _stored_type(dtype)
    values = codes.view(_unpacked_type(dtype))
    is_flat = values.ndim == 1 and values.flags.contiguous
    if not is_flat and (dtype == "bool1" or read_only):
        raise NotImplementedError("only flat arrays")
    return pa.array(values, item) if is_flat else pa.Tensor.from_numpy(values)


def read_tensor(tensor: Any) -> tuple[str, Array]:
    values = tensor.to_numpy()
    return values.dtype.name, values
