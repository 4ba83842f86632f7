"""torch's casts, quantisation, arithmetic and products, on a CUDA GPU."""

from functools import partial

import torch

from dtype_conformance.adapters.torch import (
    arithmetic,
    casts,
    integer_products,
    matmul,
    quantization,
)
from dtype_spec.errors import NoVerdictError

if not torch.cuda.is_available():
    raise NoVerdictError(f"torch {torch.__version__} finds no CUDA GPU on this machine.")

LIBRARY = f"torch {torch.__version__} on {torch.cuda.get_device_name()}"

cast = partial(casts.cast, device="cuda")
cast_view = partial(casts.cast_view, device="cuda")
elementwise = partial(arithmetic.elementwise, device="cuda")
integer_matmul = partial(integer_products.integer_matmul, device="cuda")
quantized_matmul = partial(matmul.quantized_matmul, device="cuda")
float_matmul = partial(matmul.float_matmul, device="cuda")
quantize = partial(quantization.quantize, device="cuda")
dequantize = partial(quantization.dequantize, device="cuda")
quantize_tensor = partial(quantization.quantize_tensor, device="cuda")
dequantize_tensor = partial(quantization.dequantize_tensor, device="cuda")
