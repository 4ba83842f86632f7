"""onnx."""

import onnx

from dtype_conformance.adapters.onnx.casts import *  # noqa: F403
from dtype_conformance.adapters.onnx.quantization import *  # noqa: F403

LIBRARY = f"onnx {onnx.__version__}"
