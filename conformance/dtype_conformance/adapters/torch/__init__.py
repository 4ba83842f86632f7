"""torch, on the CPU."""

import torch

from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.torch.casts import *  # noqa: F403
from dtype_conformance.adapters.torch.casts import Casts
from dtype_conformance.adapters.torch.dlpack import *  # noqa: F403
from dtype_conformance.adapters.torch.quantization import Quantization

require_release("torch", torch.__version__)

LIBRARY = f"torch {torch.__version__}"

_casts, _quantization = Casts("cpu"), Quantization("cpu")
cast = _casts.cast
cast_view = _casts.cast_view
quantize = _quantization.quantize
dequantize = _quantization.dequantize
quantize_tensor = _quantization.quantize_tensor
dequantize_tensor = _quantization.dequantize_tensor
