"""onnxruntime's CPU provider."""

import onnxruntime

from dtype_conformance.adapters.onnx_models import run_onnxruntime
from dtype_conformance.adapters.onnx_operators import Operators

LIBRARY = f"onnxruntime {onnxruntime.__version__}"
PROFILE = "onnx"

_operators = Operators(run_onnxruntime)
cast = _operators.cast
quantize = _operators.quantize
dequantize = _operators.dequantize
