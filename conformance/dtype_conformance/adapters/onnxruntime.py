"""onnxruntime's CPU provider."""

import onnx
import onnxruntime

from dtype_conformance.adapters.onnx_models import run_onnxruntime
from dtype_conformance.adapters.onnx_operators import Operators
from dtype_conformance.adapters.releases import require_release

require_release("onnxruntime", onnxruntime.__version__)
require_release("onnx", onnx.__version__)  # it writes the models

LIBRARY = f"onnxruntime {onnxruntime.__version__}"
PROFILE = "onnx"

_operators = Operators(run_onnxruntime)
cast = _operators.cast
quantize = _operators.quantize
dequantize = _operators.dequantize
