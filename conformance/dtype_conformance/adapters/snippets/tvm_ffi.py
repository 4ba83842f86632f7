"""TVM FFI."""

from dtype_spec.calls import Values

IMPORTS = "import tvm_ffi"
FROM_DLPACK = "tvm_ffi.from_dlpack"
READ_TENSOR = "tensor.dtype, tensor.shape"


def dlpack_descriptor(args: Values) -> str:
    return (
        f"dtype = tvm_ffi.dtype({args['dtype']!r})\n"
        "result = dtype.type_code, dtype.bits, dtype.lanes"
    )
