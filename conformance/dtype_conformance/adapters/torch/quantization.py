"""torch's quantised tensors, with one scale in all or one for each channel."""

import warnings
from typing import Any

import numpy as np
import torch

from dtype_reference.dtypes import Array

_QUANTIZED = {"int8": torch.qint8, "uint8": torch.quint8}

# From 2.13 each process is told once that these functions are deprecated.
warnings.filterwarnings("ignore", "torch.quantize_per_")


def _require(dtype: str) -> None:
    if dtype not in _QUANTIZED:
        raise NotImplementedError(f"it does not quantise to {dtype}")


class Quantization:
    def __init__(self, device: str) -> None:
        self._device = device

    def quantize(self, dtype: str, reals: Array, scale: float, zero_point: int) -> Any:
        return self._per_tensor(dtype, reals, scale, zero_point).int_repr().cpu().numpy()

    def dequantize(self, dtype: str, values: Array, scale: float, zero_point: int) -> Any:
        blank = self._per_tensor(dtype, np.zeros(values.shape, np.float32), scale, zero_point)
        return self._with_codes(blank, values.astype(dtype)).dequantize().cpu().numpy()

    def quantize_tensor(self, dtype: str, reals: Array, *parameters: Any) -> Any:
        return self._per_channel(dtype, reals, *parameters).int_repr().cpu().numpy()

    def dequantize_tensor(self, dtype: str, values: Array, *parameters: Any) -> Any:
        blank = self._per_channel(dtype, np.zeros(values.shape, np.float32), *parameters)
        return self._with_codes(blank, values.astype(dtype)).dequantize().cpu().numpy()

    def _per_tensor(self, dtype: str, reals: Array, scale: float, zero_point: int) -> Any:
        _require(dtype)
        tensor = self._tensor(reals)
        return torch.quantize_per_tensor(tensor, float(scale), zero_point, _QUANTIZED[dtype])

    def _per_channel(
        self,
        dtype: str,
        reals: Array,
        scales: Array,
        zero_points: Array,
        axis: int,
        block_size: int,
    ) -> Any:
        _require(dtype)
        if block_size or axis < 0:
            raise NotImplementedError("it has no groups, and counts no axis from the back")
        tensors = map(self._tensor, (reals, scales, zero_points))
        return torch.quantize_per_channel(*tensors, axis, _QUANTIZED[dtype])

    def _with_codes(self, blank: Any, codes: Array) -> Any:
        """No public function makes a quantised tensor from codes, so they replace a blank one's."""
        blank.untyped_storage().copy_(self._tensor(codes).untyped_storage())
        return blank

    def _tensor(self, array: Array) -> Any:
        return torch.from_numpy(array).to(self._device)
