"""torch's `_int_mm`, and its quantised linear layer in the engine that torch chooses.

With AVX-512 VNNI, `_int_mm` goes to oneDNN. TORCH_ONEDNN=0 keeps it on the path of any other CPU.
"""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch
from torch.ao.nn.quantized import functional as quantized

from dtype_conformance.adapters.torch.private import require_private
from dtype_reference.dtypes import Array


def _unless_onednn_is_off(operation: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(operation)
    def without_onednn(*arguments: Any, **options: Any) -> Any:
        was_enabled, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False
        try:
            return operation(*arguments, **options)
        finally:
            torch.backends.mkldnn.enabled = was_enabled

    return without_onednn if os.environ.get("TORCH_ONEDNN") == "0" else operation


@_unless_onednn_is_off
def integer_matmul(
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_zero_points: Array,
    b_zero_points: Array,
    device: str = "cpu",
) -> Any:
    if left not in ("int8", "uint8") or right != "int8":
        raise NotImplementedError("`_int_mm` multiplies only 8-bit activations by int8")
    if a_zero_points.any() or b_zero_points.any():
        raise NotImplementedError("`_int_mm` has no zero points")
    require_private("_int_mm")
    x = torch.from_numpy(a.astype(left)).to(device)
    weights = torch.from_numpy(b.astype(right)).to(device)
    try:
        return torch._int_mm(x, weights.T).cpu().numpy()
    except RuntimeError as error:
        # Older releases refuse uint8, and CUDA refuses small and odd shapes.
        if "Expected self dtype" in str(error) or "needs to be greater than" in str(error):
            raise NotImplementedError(str(error)) from None
        raise


def requantized_matmul(
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_zero_point: int,
    b_zero_points: Array,
    a_scale: float,
    b_scales: Array,
    scale: float,
    zero_point: int,
) -> Any:
    """No public function makes a quantised tensor from codes, so it gets their numbers."""
    if (left, right) != ("uint8", "int8"):
        raise NotImplementedError("its quantised layer multiplies only uint8 by int8")
    reals = torch.from_numpy(np.float32((a - a_zero_point) * a_scale))
    x = torch.quantize_per_tensor(reals, float(a_scale), a_zero_point, torch.quint8)
    reals = torch.from_numpy(np.float32((b - b_zero_points[:, None]) * b_scales[:, None]))
    if b_scales.size == 1:
        weights = torch.quantize_per_tensor(
            reals, b_scales.item(), b_zero_points.item(), torch.qint8
        )
    else:
        scales, zeros = torch.from_numpy(b_scales), torch.from_numpy(b_zero_points)
        weights = torch.quantize_per_channel(reals, scales, zeros, 0, torch.qint8)
    return quantized.linear(x, weights, None, float(scale), zero_point).int_repr().numpy()
