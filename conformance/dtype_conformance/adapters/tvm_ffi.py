"""TVM FFI. Its tensors give no access to their elements, so they are read by exporting them."""

from typing import Any

import tvm_ffi

from dtype_conformance.adapters.arrays import NUMPY_TYPES, NumpyTypes
from dtype_reference.dtypes import Array

LIBRARY = f"tvm-ffi {tvm_ffi.__version__}"

_numpy_types = NumpyTypes(NUMPY_TYPES)


def dlpack_descriptor(dtype: str) -> tuple[int, int, int]:
    parsed = tvm_ffi.dtype(dtype)
    return parsed.type_code, parsed.bits, parsed.lanes


def from_dlpack(producer: Any) -> Any:
    # Given a producer it asks for a legacy capsule, but it takes a versioned one directly.
    return tvm_ffi.from_dlpack(producer.__dlpack__(max_version=(1, 4)))


def make_tensor(dtype: str, codes: Array) -> Any:
    """It allocates no tensors in Python, so this one is borrowed from NumPy."""
    return tvm_ffi.from_dlpack(codes.view(_numpy_types.dtype(dtype)))
