"""torch, on a CUDA GPU."""

from functools import partial

from dtype_conformance.adapters.snippets import torch

IMPORTS = torch.IMPORTS

cast = partial(torch.cast, on=".cuda()")
cast_view = partial(torch.cast_view, on=".cuda()")
quantize = quantize_tensor = partial(torch.quantize, on=".cuda()")
dequantize = dequantize_tensor = partial(torch.dequantize, on=".cuda()")
