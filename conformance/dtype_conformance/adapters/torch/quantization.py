"""torch's quantised tensors, with one scale in all or one for each channel."""

import warnings
from typing import Any

import numpy as np
import torch

from dtype_reference.dtypes import Array

# From 2.13 each process is told once that these functions are deprecated.
warnings.filterwarnings("ignore", "torch.quantize_per_")


def quantize(dtype: str, reals: Array, scale: float, zero_point: int, device: str = "cpu") -> Any:
    return _per_tensor(dtype, reals, scale, zero_point, device).int_repr().cpu().numpy()


def dequantize(
    dtype: str, values: Array, scale: float, zero_point: int, device: str = "cpu"
) -> Any:
    blank = _per_tensor(dtype, np.zeros(values.shape, np.float32), scale, zero_point, device)
    return _dequantized(blank, values.astype(dtype), device)


def quantize_tensor(
    dtype: str,
    reals: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    device: str = "cpu",
) -> Any:
    _require_channels(axis, block_size)
    return _per_channel(dtype, reals, scales, zero_points, axis, device).int_repr().cpu().numpy()


def dequantize_tensor(
    dtype: str,
    values: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    device: str = "cpu",
) -> Any:
    _require_channels(axis, block_size)
    zeros = np.zeros(values.shape, np.float32)
    blank = _per_channel(dtype, zeros, scales, zero_points, axis, device)
    return _dequantized(blank, values.astype(dtype), device)


def _quantized_type(dtype: str) -> Any:
    if dtype not in ("int8", "uint8"):
        raise NotImplementedError(f"it does not quantise to {dtype}")
    return getattr(torch, f"q{dtype}")


def _require_channels(axis: int, block_size: int) -> None:
    if block_size or axis < 0:
        raise NotImplementedError("it has no groups, and counts no axis from the back")


def _per_tensor(dtype: str, reals: Array, scale: float, zero_point: int, device: str) -> Any:
    tensor = torch.from_numpy(reals).to(device)
    return torch.quantize_per_tensor(tensor, float(scale), zero_point, _quantized_type(dtype))


def _per_channel(
    dtype: str, reals: Array, scales: Array, zero_points: Array, axis: int, device: str
) -> Any:
    tensors = [torch.from_numpy(array).to(device) for array in (reals, scales, zero_points)]
    return torch.quantize_per_channel(*tensors, axis, _quantized_type(dtype))


def _dequantized(blank: Any, codes: Array, device: str) -> Any:
    """No public function makes a quantised tensor from codes, so they replace a blank one's."""
    blank.untyped_storage().copy_(torch.from_numpy(codes).to(device).untyped_storage())
    return blank.dequantize().cpu().numpy()
