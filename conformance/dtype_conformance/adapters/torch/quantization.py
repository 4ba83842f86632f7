"""torch's quantised tensors, with one scale for a whole tensor."""

import warnings

import torch

from dtype_reference.dtypes import Array

_QUANTIZED = {"int8": torch.qint8, "uint8": torch.quint8}

# From 2.13 each process is told once that these functions are deprecated.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor")


def _require(dtype: str) -> None:
    if dtype not in _QUANTIZED:
        raise NotImplementedError(f"it does not quantise to {dtype}")


def quantize(dtype: str, reals: Array, scale: float, zero_point: int) -> Array:
    _require(dtype)
    tensor = torch.from_numpy(reals)
    quantized = torch.quantize_per_tensor(tensor, float(scale), zero_point, _QUANTIZED[dtype])
    values: Array = quantized.int_repr().numpy()
    return values


def dequantize(dtype: str, values: Array, scale: float, zero_point: int) -> Array:
    _require(dtype)
    codes = torch.from_numpy(values.astype(dtype))
    # No public function makes a quantised tensor from codes, so they replace those of a blank one.
    blank = torch.zeros(values.size)
    quantized = torch.quantize_per_tensor(blank, float(scale), zero_point, _QUANTIZED[dtype])
    quantized.untyped_storage().copy_(codes.untyped_storage())
    reals: Array = quantized.dequantize().numpy()
    return reals
