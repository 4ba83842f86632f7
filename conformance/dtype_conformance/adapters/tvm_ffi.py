"""TVM FFI. Its tensors give no access to their elements, so they are read by exporting them.

It allocates no tensors in Python. One borrowed from NumPy would show NumPy's descriptor and
strides, so there is no `make_tensor`.
"""

import tvm_ffi

from dtype_conformance.adapters.releases import require_release

require_release("apache-tvm-ffi", tvm_ffi.__version__)

LIBRARY = f"tvm-ffi {tvm_ffi.__version__}"

from_dlpack = tvm_ffi.from_dlpack


def dlpack_descriptor(dtype: str) -> tuple[int, int, int]:
    parsed = tvm_ffi.dtype(dtype)
    return parsed.type_code, parsed.bits, parsed.lanes
