"""bitsandbytes' NF4 and fp4, on the CPU. It cuts the flattened tensor into blocks."""

import os
from typing import Any

# Otherwise torch compiles a kernel for each shape, which takes minutes.
os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")

import bitsandbytes
import numpy as np
import torch
from bitsandbytes import functional

from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array

require_release("bitsandbytes", bitsandbytes.__version__)

LIBRARY = f"bitsandbytes {bitsandbytes.__version__}"


def _require_its_blocks(dtype: str, matrix: Array) -> None:
    if dtype != "nf4":
        raise NotImplementedError(f"it has no {dtype}")
    if matrix.ndim != 2 or not matrix.size or (len(matrix) > 1 and matrix.shape[1] % 64):
        raise NotImplementedError("its blocks run on across the ends of rows")


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Any:
    _require_its_blocks(dtype, codes)
    flat = np.append(codes, np.zeros(codes.size % 2, np.uint8))
    packed = torch.from_numpy(flat[::2] << 4 | flat[1::2]).reshape(-1, 1)
    absmax = torch.from_numpy(scales.view(np.float32).ravel())
    return _dequantized(packed, absmax, torch.Size(codes.shape)).numpy()


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    _require_its_blocks(dtype, reals)
    tensor, state = functional.quantize_4bit(
        torch.from_numpy(reals), blocksize=64, quant_type="nf4"
    )
    packed = tensor.numpy()
    codes = np.stack([packed >> 4, packed & 15], axis=-1).ravel()[: reals.size]
    return codes.reshape(reals.shape), state.absmax.numpy().reshape(len(reals), -1), 1.0


def pack_layout(layout: str, values: Array) -> bytes:
    """It packs only what it quantises. Under an amax of 1, each level gets its own code."""
    reals = _levels(layout)[torch.from_numpy(values)]
    packed, state = functional.quantize_4bit(reals, blocksize=64, quant_type="nf4")
    if (state.absmax != 1).any():
        raise NotImplementedError("it would rescale these codes")
    return bytes(packed.numpy().tobytes())


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Any:
    levels = _levels(layout)
    packed = torch.frombuffer(bytearray(data), dtype=torch.uint8).reshape(-1, 1)
    absmax = torch.ones((shape[0] * shape[1] + 63) // 64)
    return torch.searchsorted(levels, _dequantized(packed, absmax, torch.Size(shape))).numpy()


def bnb_dequantize(
    quant_type: str,
    data: bytes,
    shape: tuple[int, ...],
    absmax: Array,
    block_size: int,
    real_dtype: str = "float32",
) -> Any:
    scales, size, dtype = torch.from_numpy(absmax), torch.Size(shape), getattr(torch, real_dtype)
    state = functional.QuantState(
        scales, size, blocksize=block_size, quant_type=quant_type, dtype=dtype
    )
    return functional.dequantize_4bit(_bytes(data).reshape(-1, 1), state).float().numpy()


def bnb_dequantize_nested(
    quant_type: str,
    data: bytes,
    shape: tuple[int, ...],
    absmax_codes: bytes,
    block_size: int,
    nested_table: Array,
    nested_absmax: Array,
    offset: float,
    real_dtype: str = "float32",
) -> Any:
    table, scales = torch.from_numpy(nested_table), torch.from_numpy(nested_absmax)
    inner = functional.QuantState(scales, code=table, blocksize=256, dtype=torch.float32)
    state = functional.QuantState(
        _bytes(absmax_codes),
        torch.Size(shape),
        blocksize=block_size,
        quant_type=quant_type,
        dtype=getattr(torch, real_dtype),
        offset=torch.tensor(offset),
        state2=inner,
    )
    return functional.dequantize_4bit(_bytes(data).reshape(-1, 1), state).float().numpy()


def bnb_quantize(quant_type: str, reals: Array, block_size: int) -> tuple[bytes, Any]:
    tensor = torch.from_numpy(reals)
    packed, state = functional.quantize_4bit(tensor, blocksize=block_size, quant_type=quant_type)
    return packed.numpy().tobytes(), state.absmax.numpy()


def _bytes(data: bytes) -> Any:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


def _dequantized(packed: Any, absmax: Any, size: Any) -> Any:
    state = functional.QuantState(absmax, size, blocksize=64, quant_type="nf4", dtype=torch.float32)
    return functional.dequantize_4bit(packed, state)


def _levels(layout: str) -> Any:
    if layout != "bitsandbytes":
        raise NotImplementedError(f"it has no layout {layout}")
    return functional.get_4bit_type("nf4", device="cpu")
