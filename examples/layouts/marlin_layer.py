"""The packer of auto-gptq's Marlin layer. Beside torch, run `pip install --no-deps auto-gptq`."""

import importlib.metadata
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import torch

# The package's own __init__ imports models that today's transformers lacks. Its layers need none.
sys.modules["auto_gptq"] = importlib.util.module_from_spec(importlib.util.find_spec("auto_gptq"))
QuantLinear = importlib.import_module("auto_gptq.nn_modules.qlinear.qlinear_marlin").QuantLinear

LIBRARY = f"auto-gptq {importlib.metadata.version('auto-gptq')}"

# Marlin's layouts are checked only on request.
DTYPES = ["marlin", "marlin_scales", "marlin_channel_scales"]


def _packed(weights, scales):
    """The layer's constructor wants a GPU. `pack` needs none, and only these of its fields."""
    inputs, outputs = weights.shape
    if inputs % 16 or outputs % 64:
        raise NotImplementedError("it needs whole tiles of 16 x 64")
    layer = SimpleNamespace(infeatures=inputs, outfeatures=outputs, bias=None)
    layer.group_size = inputs // len(scales)
    layer.B = torch.empty(inputs // 16, 2 * outputs, dtype=torch.int32)
    layer.s = torch.empty_like(scales)
    QuantLinear.pack(layer, SimpleNamespace(weight=weights.half().T), scales.T)
    return layer


def pack_layout(layout, values):
    """`pack` takes the real weights, which under a scale of 1 are each code less 8."""
    if layout not in DTYPES:
        raise NotImplementedError(f"it has no layout {layout}")
    rows, outputs = values.shape
    if layout == "marlin":
        ones = torch.ones(1, outputs, dtype=torch.half)
        return _packed(torch.from_numpy(values - 8), ones).B.numpy().tobytes()
    scales = torch.from_numpy(values.astype(np.uint16).view(np.float16))
    if layout == "marlin_channel_scales":  # each row is the scales of a layer of its own
        layers = [_packed(torch.zeros(16, outputs), row) for row in scales.split(1)]
        return b"".join(layer.s.numpy().tobytes() for layer in layers)
    if rows == 1:
        raise NotImplementedError("a single group has the other order")
    inputs = np.lcm(rows, 16)
    return _packed(torch.zeros(inputs, outputs), scales).s.numpy().tobytes()
