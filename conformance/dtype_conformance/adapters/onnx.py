"""The onnx package: its reference evaluator, and the `raw_data` that it writes and reads."""

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from dtype_conformance.adapters.onnx_models import array_type, run_evaluator, tensor_type
from dtype_conformance.adapters.onnx_operators import Operators
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array, lookup

require_release("onnx", onnx.__version__)

LIBRARY = f"onnx {onnx.__version__}"
PROFILE = "onnx"

_operators = Operators(run_evaluator)
cast = _operators.cast
quantize = _operators.quantize
dequantize = _operators.dequantize
quantize_tensor = _operators.quantize_tensor
dequantize_tensor = _operators.dequantize_tensor


def pack(dtype: str, values: Array) -> bytes:
    item = array_type(dtype)
    is_float = lookup(dtype).kind == "float"
    array = values.astype(f"u{item.itemsize}").view(item) if is_float else values.astype(item)
    return bytes(numpy_helper.from_array(array).raw_data)


def unpack(dtype: str, data: bytes, count: int) -> Array:
    tensor = TensorProto(data_type=tensor_type(dtype), dims=[count], raw_data=data)
    array: Array = numpy_helper.to_array(tensor)
    return (
        array.view(f"u{array.itemsize}")
        if lookup(dtype).kind == "float"
        else array.astype(np.int64)
    )
