"""auto-gptq's linear layer. Install it with `pip install --no-deps auto-gptq`, beside torch."""

import importlib.metadata
import importlib.util
import sys

import numpy as np
import torch

# The package's own __init__ imports models that today's transformers lacks. Its layers need none.
sys.modules["auto_gptq"] = importlib.util.module_from_spec(importlib.util.find_spec("auto_gptq"))
QuantLinear = importlib.import_module("auto_gptq.nn_modules.qlinear.qlinear_cuda").QuantLinear

LIBRARY = f"auto-gptq {importlib.metadata.version('auto-gptq')}"

WEIGHTS = {"gptq_2bit": 2, "gptq_3bit": 3, "gptq": 4, "gptq_8bit": 8}
ZEROS = {f"{layout}_zeros": bits for layout, bits in WEIGHTS.items()}


def _layer(bits, group_size, inputs, outputs):
    if inputs % 32 or outputs % 32:
        raise NotImplementedError("it needs multiples of 32")
    return QuantLinear(bits, group_size, inputs, outputs, bias=False, weight_dtype=torch.float32)


def _require_room(count):
    if count > 2**24:
        raise NotImplementedError("the matrix that this takes would be too large")


def _words(data, like):
    return torch.from_numpy(np.frombuffer(data, np.int32).reshape(like.shape).copy())


def pack_layout(layout, values):
    """`pack` takes the real weights, which under a scale of 1 are each code less its zero point."""
    given = torch.from_numpy(values).float()
    if layout in WEIGHTS:
        weights, zeros = given - 1, torch.ones(1, given.shape[1])
    elif layout in ZEROS:
        _require_room(32 * given.numel())
        weights, zeros = torch.zeros(32 * len(given), given.shape[1]), given
    else:
        raise NotImplementedError(f"it has no layout {layout}")
    layer = _layer((WEIGHTS | ZEROS)[layout], len(weights) // len(zeros), *weights.shape)
    linear = torch.nn.Linear(*weights.shape, bias=False)
    linear.weight.data = weights.T
    layer.pack(linear, torch.ones_like(zeros.T), zeros.T)
    return (layer.qweight if layout in WEIGHTS else layer.qzeros).numpy().tobytes()


def gptq_dequantize(layout, data, zero_data, scales, g_idx):
    """The layer multiplies an identity matrix by its weights."""
    if layout not in ZEROS:
        raise NotImplementedError(f"it has no layout {layout}")
    _require_room(len(g_idx) ** 2)
    layer = _layer(ZEROS[layout], len(g_idx) // len(scales), len(g_idx), scales.shape[1])
    layer.qweight, layer.qzeros = _words(data, layer.qweight), _words(zero_data, layer.qzeros)
    layer.scales, layer.g_idx = torch.from_numpy(scales), torch.from_numpy(g_idx).int()
    return layer(torch.eye(len(g_idx))).numpy()
