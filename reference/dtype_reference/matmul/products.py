"""Activations [M, K] times weights [N, K]. The result is [M, N].

A weight is the float32 that its format decodes to. Each sum of products is exact, and is rounded
once, to `real_dtype`.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.decoding import block_decode, element_values, scales_shape
from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, checked_values, lookup, lookup_any, to_float32
from dtype_reference.ggml.decoding import Buffer, ggml_decode
from dtype_reference.matmul.sums import sums_of_products
from dtype_reference.quantization.per_axis import REAL_DTYPES, dequantize_tensor, rounded_once
from dtype_reference.storage.sizes import nbytes

_MOST_BITS_OF_A_TABLE = 8


def quantized_matmul(
    dtype: str,
    reals: ArrayLike,
    values: ArrayLike,
    scales: ArrayLike,
    zero_points: ArrayLike,
    block_size: int,
    real_dtype: str = "float32",
) -> Array:
    """`scales` and `zero_points` are [N, groups]. With a `block_size` of 0, a row is one group."""
    activations = to_float32(reals)
    group_size = block_size or _columns(activations)
    weights = dequantize_tensor(dtype, values, scales, zero_points, 1, group_size)
    return _product(activations, weights, real_dtype)


def block_matmul(
    dtype: str,
    reals: ArrayLike,
    codes: ArrayLike,
    scales: ArrayLike,
    tensor_scale: float,
    real_dtype: str = "float32",
) -> Array:
    """The weights are given as to `block_decode`."""
    weights = block_decode(dtype, codes, scales, tensor_scale)
    return _product(to_float32(reals), weights, real_dtype)


def ggml_matmul(dtype: str, reals: ArrayLike, data: Buffer) -> Array:
    """`data` has the blocks of each row of weights in turn."""
    activations = to_float32(reals)
    columns = _columns(activations)
    outputs = len(data) // nbytes(dtype, columns)
    weights = ggml_decode(dtype, data, outputs * columns)
    return _product(activations, weights.reshape(outputs, columns), "float32")


def float_matmul(
    left: str,
    right: str,
    a: ArrayLike,
    b: ArrayLike,
    a_scales: ArrayLike,
    b_scales: ArrayLike,
    real_dtype: str = "float32",
) -> Array:
    """`a` has codes of `left`, and `b` of `right`. Each is a float dtype or a block format.

    The scales are numbers: one for each row of a float dtype, or for each block of a block format.
    """
    return _product(scaled(left, a, a_scales), scaled(right, b, b_scales), real_dtype)


def scaled(dtype: str, codes: ArrayLike, scales: ArrayLike) -> Array:
    """What one operand of `float_matmul` stands for."""
    elements = _numbers(dtype, codes)
    if block := lookup_any(dtype).block:
        shape = scales_shape(block, elements.shape)
        groups = np.arange(_columns(elements)) // block.size
    else:
        shape = len(elements), 1
        groups = np.zeros(_columns(elements), int)
    factors = to_float32(scales)
    if factors.shape != shape:
        raise ValueError(f"these codes need scales of shape {shape}, not {factors.shape}")
    return to_float32(elements * factors[:, groups])


def _numbers(dtype: str, codes: ArrayLike) -> Array:
    """To look a small code up is far quicker than to decode it."""
    element = lookup_any(dtype)
    if element.bits > _MOST_BITS_OF_A_TABLE:
        return decode(dtype, codes)
    places = checked_values(codes, lookup(f"uint{element.bits}"))
    if element.block:
        return element_values(element.block).take(places)
    return decode(dtype, np.arange(2**element.bits)).take(places)


def _columns(matrix: Array) -> int:
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"expected a matrix that is not empty, got the shape {matrix.shape}")
    return int(matrix.shape[1])


def _product(activations: Array, weights: Array, real_dtype: str) -> Array:
    if real_dtype not in REAL_DTYPES:
        raise ValueError(f"`real_dtype` must be one of {', '.join(REAL_DTYPES)}")
    if _columns(activations) != _columns(weights):
        raise ValueError(f"the shapes {activations.shape} and {weights.shape} differ in K")
    sums = sums_of_products(activations, weights)
    return rounded_once(real_dtype, sums).astype(np.float32)
