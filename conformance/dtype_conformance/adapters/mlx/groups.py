"""MLX's affine `quantize` and `dequantize`, on the CPU."""

from typing import Any

import mlx.core as mx
import numpy as np

from dtype_conformance.adapters.groups import packed_rows, require_whole_groups, unpacked_rows
from dtype_reference.dtypes import Array, lookup_any


def group_encode(
    dtype: str, reals: Array, group_shape: tuple[int, ...], real_dtype: str = "float32"
) -> tuple[Any, Any, Any]:
    _require_affine(dtype, reals, group_shape)
    bits = lookup_any(dtype).bits
    weights = mx.array(reals, getattr(mx, real_dtype))
    words, scales, biases = mx.quantize(weights, group_shape[1], bits, stream=mx.cpu)
    values = unpacked_rows(np.array(words).view(np.uint8), bits, reals.shape[1])
    return values, np.array(scales.astype(mx.float32)), np.array(biases.astype(mx.float32))


def group_decode(
    dtype: str,
    values: Array,
    scales: Array,
    offsets: Array,
    group_shape: tuple[int, ...],
    real_dtype: str = "float32",
) -> Any:
    _require_affine(dtype, values, group_shape)
    bits, real = lookup_any(dtype).bits, getattr(mx, real_dtype)
    words = mx.array(packed_rows(values, bits).view(np.uint32))
    scale, bias = mx.array(scales, real), mx.array(offsets, real)
    reals = mx.dequantize(words, scale, bias, group_shape[1], bits, stream=mx.cpu)
    return np.array(reals.astype(mx.float32))


def _require_affine(dtype: str, matrix: Array, group_shape: tuple[int, ...]) -> None:
    if dtype not in ("uint2", "uint3", "uint4", "uint5", "uint6", "uint8"):
        raise NotImplementedError("it has only unsigned values of 2 to 6 bits, or 8")
    if group_shape not in ((1, 32), (1, 64), (1, 128)):
        raise NotImplementedError("it has only groups of 32, 64 or 128 along a row")
    require_whole_groups(matrix, group_shape)
