"""MLX's `quantize` and `dequantize`, on the CPU."""

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.blocks import one_to_a_byte, require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.mlx.files import *  # noqa: F403
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import Array, lookup_any

require_release("mlx", mx.__version__)

LIBRARY = f"mlx {mx.__version__}"

MODES = {"mxfp4": "mxfp4", "mxfp8_e4m3": "mxfp8", "nvfp4": "nvfp4"}
_LAYOUTS = {f"mlx_{bits}bit": bits for bits in (2, 3, 4, 5, 6, 8)}


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Array:
    require_whole_blocks(dtype, codes, MODES)
    if tensor_scale != 1:
        raise NotImplementedError("it is checked without a tensor scale")
    packed = two_to_a_byte(codes) if lookup_any(dtype).bits == 4 else codes
    words = mx.array(packed.view(np.uint32))
    reals = mx.dequantize(
        words, mx.array(scales), mode=MODES[dtype], dtype=mx.float32, stream=mx.cpu
    )
    return np.array(reals)


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    require_whole_blocks(dtype, reals, MODES)
    words, scales = mx.quantize(mx.array(reals), mode=MODES[dtype], stream=mx.cpu)
    packed = np.array(words).view(np.uint8)
    return one_to_a_byte(packed) if lookup_any(dtype).bits == 4 else packed, np.array(scales), 1.0


def dequantize_tensor(
    dtype: str,
    values: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
) -> Array:
    """Its affine mode has a bias, -zero point * scale, so it is asked only where that is exact."""
    if dtype not in ("uint2", "uint4", "uint8") or block_size not in (32, 64, 128):
        raise NotImplementedError("it has only unsigned codes, in groups of 32, 64 or 128")
    if values.ndim < 2 or axis != values.ndim - 1 or values.shape[-1] % block_size:
        raise NotImplementedError("it needs whole groups on the last axis")
    if (np.frexp(scales)[0] != 0.5).any():
        raise NotImplementedError("it needs an exact bias")
    bits = lookup_any(dtype).bits
    runs = values.reshape(*values.shape[:-1], -1, 32 // bits)
    words = (runs << np.arange(0, 32, bits)).sum(axis=-1).astype(np.uint32)
    real = getattr(mx, real_dtype)
    scale, bias = mx.array(scales, real), mx.array(-zero_points * scales, real)
    reals = mx.dequantize(mx.array(words), scale, bias, block_size, bits, stream=mx.cpu)
    return np.array(reals.astype(mx.float32))


def pack_layout(layout: str, values: Array) -> bytes:
    """It packs only what it quantises. A group that spans the range of codes gets a scale of 1."""
    _require_layout(layout, values.shape)
    bits = _LAYOUTS[layout]
    reals = mx.array(values - (2**bits - 1), mx.float32)
    words, scales, biases = mx.quantize(reals, 32, bits, stream=mx.cpu)
    if (np.array(scales) != 1).any() or (np.array(biases) != 1 - 2**bits).any():
        raise NotImplementedError("it would rescale these codes")
    return np.array(words).tobytes()


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Array:
    _require_layout(layout, shape)
    bits = _LAYOUTS[layout]
    words = mx.array(np.frombuffer(data, np.uint32).reshape(shape[0], -1))
    ones = mx.ones((shape[0], shape[1] // 32))
    return np.array(mx.dequantize(words, ones, 0 * ones, 32, bits, stream=mx.cpu)).astype(np.int64)


def _require_layout(layout: str, shape: tuple[int, ...]) -> None:
    if layout not in _LAYOUTS or shape[-1] % 32:
        raise NotImplementedError(f"it has no layout {layout} for this shape")
