"""The decoders with which transformers loads GGUF files and MXFP4 checkpoints."""

from typing import Any

import numpy as np
import torch
import transformers
from transformers.integrations.gguf import dequant
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

from dtype_conformance.adapters.blocks import require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import LATER, Array

require_release("transformers", transformers.__version__)

LIBRARY = f"transformers {transformers.__version__}"
DTYPES = list(LATER)


def ggml_decode(dtype: str, data: bytes, count: int, real_dtype: str = "float32") -> Any:
    _require_whole_data(dtype, data, count)
    blocks = torch.from_numpy(np.frombuffer(data, np.uint8).copy())
    ggml_type = getattr(dequant, dtype.upper())
    return dequant.dequantize(blocks, ggml_type, getattr(torch, real_dtype)).float().numpy()


def block_decode(
    dtype: str, codes: Array, scales: Array, tensor_scale: float, real_dtype: str = "float32"
) -> Any:
    """It takes a stack of experts, here of one, and gives each transposed."""
    require_whole_blocks(dtype, codes, ["mxfp4"])
    if tensor_scale != 1:
        raise NotImplementedError("its MXFP4 has no tensor scale")
    blocks = torch.from_numpy(two_to_a_byte(codes)).reshape(1, *scales.shape, 16)
    exponents = torch.from_numpy(scales)[None]
    [expert] = convert_moe_packed_tensors(blocks, exponents, dtype=getattr(torch, real_dtype))
    return expert.T.float().numpy()


def _require_whole_data(dtype: str, data: bytes, count: int) -> None:
    if not hasattr(dequant, dtype.upper()):
        raise NotImplementedError(f"it has no {dtype}")
    elements, size = dequant.GGML_BLOCK[getattr(dequant, dtype.upper())]
    if not data or len(data) % size or len(data) // size * elements != count:
        raise NotImplementedError("it takes the count from the data")
