"""MLX's `quantized_matmul`, on the CPU."""

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.blocks import require_whole_blocks, two_to_a_byte
from dtype_conformance.adapters.mlx import MODES
from dtype_reference.dtypes import Array, lookup_any


def quantized_matmul(
    dtype: str,
    reals: Array,
    values: Array,
    scales: Array,
    zero_points: Array,
    block_size: int,
    real_dtype: str = "float32",
) -> Array:
    """Its affine mode has a bias, which is -zero point * scale."""
    if dtype not in ("uint2", "uint4", "uint8") or block_size not in (32, 64, 128):
        raise NotImplementedError("it has only unsigned codes, in groups of 32, 64 or 128")
    if values.shape[1] % block_size:
        raise NotImplementedError("it needs whole groups")
    bits, real = lookup_any(dtype).bits, getattr(mx, real_dtype)
    runs = values.reshape(len(values), -1, 32 // bits)
    words = mx.array((runs << np.arange(0, 32, bits)).sum(axis=-1).astype(np.uint32))
    x, scale = mx.array(reals, real), mx.array(scales, real)
    bias = mx.array(-zero_points * scales, real)
    product = mx.quantized_matmul(x, words, scale, bias, True, block_size, bits, stream=mx.cpu)
    return np.array(product.astype(mx.float32))


def block_matmul(
    dtype: str,
    reals: Array,
    codes: Array,
    scales: Array,
    tensor_scale: float,
    real_dtype: str = "float32",
) -> Array:
    require_whole_blocks(dtype, codes, MODES)
    if tensor_scale != 1:
        raise NotImplementedError("it is checked without a tensor scale")
    packed = two_to_a_byte(codes) if lookup_any(dtype).bits == 4 else codes
    x, words = mx.array(reals, getattr(mx, real_dtype)), mx.array(packed.view(np.uint32))
    product = mx.quantized_matmul(x, words, mx.array(scales), mode=MODES[dtype], stream=mx.cpu)
    return np.array(product.astype(mx.float32))
