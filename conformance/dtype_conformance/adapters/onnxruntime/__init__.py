"""onnxruntime."""

import onnxruntime

from dtype_conformance.adapters.onnxruntime.casts import *  # noqa: F403
from dtype_conformance.adapters.onnxruntime.quantization import *  # noqa: F403

LIBRARY = f"onnxruntime {onnxruntime.__version__}"
