"""autoawq's GEMM layer. Beside torch, run `pip install --no-deps autoawq accelerate`."""

import importlib.metadata
import importlib.util
import sys

import numpy as np
import torch

# The package's own __init__ imports models that today's transformers lacks. Its layers need none.
sys.modules["awq"] = importlib.util.module_from_spec(importlib.util.find_spec("awq"))
# Likewise, the other layers of this folder need compiled kernels.
_linear = "awq.modules.linear"
sys.modules[_linear] = importlib.util.module_from_spec(importlib.util.find_spec(_linear))
WQLinear_GEMM = importlib.import_module(f"{_linear}.gemm").WQLinear_GEMM
packing_utils = importlib.import_module("awq.utils.packing_utils")

LIBRARY = f"autoawq {importlib.metadata.version('autoawq')}"


def _require(layout, shape):
    if layout != "awq" or shape[1] % 32:
        raise NotImplementedError("it has only its own layout, for multiples of 32 outputs")


def pack_layout(layout, values):
    """Under a scale of 1 and a zero point of 0, each weight is its own code."""
    _require(layout, values.shape)
    inputs, outputs = values.shape
    linear = torch.nn.Linear(inputs, outputs, bias=False)
    linear.weight.data = torch.from_numpy(values).float().T
    ones = torch.ones(1, outputs)
    layer = WQLinear_GEMM.from_linear(linear, 4, inputs, scales=ones, zeros=0 * ones)
    return layer.qweight.numpy().tobytes()


def unpack_layout(layout, data, shape):
    _require(layout, shape)
    words = torch.from_numpy(np.frombuffer(data, np.int32).reshape(shape[0], -1).copy())
    scales = torch.ones(1, shape[1])
    return packing_utils.dequantize_gemm(words, 0 * words[:1], scales, 4, shape[0]).long().numpy()
