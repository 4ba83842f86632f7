"""MLX's `quantize` and `dequantize`, on the CPU."""

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.blocks import one_to_a_byte, require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.snippets.mlx import LAYOUTS, MODES
from dtype_reference import pack as to_stream
from dtype_reference.dtypes import Array, lookup_any

require_release("mlx", mx.__version__)

LIBRARY = f"mlx {mx.__version__}"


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
    is_last_axis = values.ndim > 1 and axis == values.ndim - 1
    if dtype not in ("uint2", "uint4", "uint8") or block_size not in (32, 64, 128):
        raise NotImplementedError("it has only unsigned codes, in groups of 32, 64 or 128")
    if not is_last_axis or values.shape[-1] % block_size or (np.frexp(scales)[0] != 0.5).any():
        raise NotImplementedError("it needs whole groups on the last axis, and an exact bias")
    words = np.frombuffer(to_stream(dtype, values), np.uint32).reshape(*values.shape[:-1], -1)
    real = getattr(mx, real_dtype)
    scale, bias = (mx.array(own, real) for own in (scales, -zero_points * scales))
    reals = mx.dequantize(
        mx.array(words), scale, bias, block_size, lookup_any(dtype).bits, stream=mx.cpu
    )
    return np.array(reals.astype(mx.float32))


def pack_layout(layout: str, values: Array) -> bytes:
    """It packs only what it quantises. A group that spans the range of codes gets a scale of 1."""
    bits = _bits(layout, values.shape)
    reals = mx.array(values - (2**bits - 1), mx.float32)
    words, scales, biases = mx.quantize(reals, 32, bits, stream=mx.cpu)
    if (np.array(scales) != 1).any() or (np.array(biases) != 1 - 2**bits).any():
        raise NotImplementedError("it would rescale these codes")
    return np.array(words).tobytes()


def unpack_layout(layout: str, data: bytes, shape: tuple[int, ...]) -> Array:
    bits, (rows, columns) = _bits(layout, shape), shape
    words = mx.array(np.frombuffer(data, np.uint32).reshape(rows, -1))
    ones = mx.ones((rows, columns // 32))
    return np.array(mx.dequantize(words, ones, 0 * ones, 32, bits, stream=mx.cpu)).astype(np.int64)


def _bits(layout: str, shape: tuple[int, ...]) -> int:
    if layout not in LAYOUTS or shape[-1] % 32:
        raise NotImplementedError(f"it has no layout {layout} for this shape")
    return LAYOUTS[layout]
