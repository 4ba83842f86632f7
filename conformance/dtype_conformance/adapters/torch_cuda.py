"""torch's casts and quantisation, on a CUDA GPU."""

import torch

from dtype_conformance.adapters.torch.casts import Casts
from dtype_conformance.adapters.torch.quantization import Quantization
from dtype_spec.errors import NoVerdictError

if not torch.cuda.is_available():
    raise NoVerdictError(f"torch {torch.__version__} finds no CUDA GPU on this machine.")

LIBRARY = f"torch {torch.__version__} on {torch.cuda.get_device_name()}"

_casts, _quantization = Casts("cuda"), Quantization("cuda")
cast = _casts.cast
cast_view = _casts.cast_view
quantize = _quantization.quantize
dequantize = _quantization.dequantize
quantize_tensor = _quantization.quantize_tensor
dequantize_tensor = _quantization.dequantize_tensor
