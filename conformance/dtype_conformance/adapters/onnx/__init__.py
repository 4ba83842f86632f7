"""The onnx package: its reference evaluator, and the `raw_data` that it writes and reads."""

from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from dtype_conformance.adapters import onnx_operators
from dtype_conformance.adapters.onnx.files import *  # noqa: F403
from dtype_conformance.adapters.onnx_models import from_values, tensor_type, to_values
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array

require_release("onnx", onnx.__version__)

LIBRARY = f"onnx {onnx.__version__}"
PROFILE = "onnx"


def run(model: Any, feeds: dict[str, Array]) -> Array:
    from onnx.reference import ReferenceEvaluator  # slow to import

    with np.errstate(all="ignore"):
        return np.asarray(ReferenceEvaluator(model).run(None, feeds)[0])


cast = partial(onnx_operators.cast, run)
quantize = partial(onnx_operators.quantize, run)
dequantize = partial(onnx_operators.dequantize, run)
quantize_tensor = partial(onnx_operators.quantize_tensor, run)
dequantize_tensor = partial(onnx_operators.dequantize_tensor, run)


def pack(dtype: str, values: Array) -> Any:
    array = from_values(dtype, values)
    return numpy_helper.from_array(array).raw_data


def unpack(dtype: str, data: bytes, count: int) -> Any:
    tensor = TensorProto(data_type=tensor_type(dtype), dims=[count], raw_data=data)
    return to_values(dtype, numpy_helper.to_array(tensor))
