"""NumPy. Its `bool1` is `packbits` and `unpackbits` with `bitorder="little"`."""

from typing import Any

import numpy as np

from dtype_conformance.adapters.arrays import as_type, codes_of_limits, numpy_type, view_of
from dtype_conformance.adapters.numpy.arithmetic import *  # noqa: F403
from dtype_conformance.adapters.numpy.files import *  # noqa: F403
from dtype_reference.dtypes import Array, code_type, lookup

LIBRARY = f"numpy {np.__version__}"

from_dlpack = np.from_dlpack


def cast(source: str, target: str, codes: Array) -> Any:
    return as_type(codes, numpy_type(source), numpy_type(target))


def cast_view(
    source: str,
    target: str,
    memory: Array,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    start: int,
) -> Any:
    return cast(source, target, view_of(memory, shape, strides, start)).ravel()


def element_bytes(dtype: str) -> int:
    return int(np.dtype(numpy_type(dtype)).itemsize)


def finite_limits(dtype: str) -> tuple[int, ...]:
    return codes_of_limits(np.finfo(numpy_type(dtype)))


def nbytes(dtype: str, count: int) -> int:
    return tensor_nbytes(dtype, (count,))


def tensor_nbytes(dtype: str, shape: tuple[int, ...]) -> int:
    # A broadcast view has the size without the memory.
    return np.broadcast_to(np.zeros((), numpy_type(dtype)), shape).nbytes


def pack(dtype: str, values: Array) -> Any:
    if dtype == "bool1":
        return np.packbits(values, bitorder="little").tobytes()
    item = numpy_type(dtype)
    if lookup(dtype).kind == "float":
        return values.astype(code_type(lookup(dtype))).view(item).tobytes()
    return values.astype(item).tobytes()


def unpack(dtype: str, data: bytes, count: int) -> Array:
    if dtype == "bool1":
        return np.unpackbits(np.frombuffer(data, np.uint8), count=count, bitorder="little")
    array = np.frombuffer(data, numpy_type(dtype), count)
    return array.view(code_type(lookup(dtype))) if lookup(dtype).kind == "float" else array


def make_tensor(dtype: str, codes: Array, read_only: bool = False) -> Any:
    array = codes.view(numpy_type(dtype))
    array.flags.writeable = not read_only
    return array


def read_tensor(tensor: Array) -> tuple[str, Array]:
    return tensor.dtype.name, tensor
