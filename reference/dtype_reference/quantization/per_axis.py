"""Quantisation along an axis and in groups, as ONNX's QuantizeLinear and DequantizeLinear have it.

With `block_size` 0 there is a scale and a zero point for each index of `axis`. Otherwise they have
the tensor's shape, but for one entry to each `block_size` indices of that axis. The values and the
zero points of a float dtype are its codes. The scales are numbers, whatever their `scale_dtype`.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import cast, decode
from dtype_reference.dtypes import (
    Array,
    DType,
    checked_values,
    format_of,
    limits,
    lookup,
    to_float32,
    whole_number,
)
from dtype_reference.formats.blocks import E8M0
from dtype_reference.quantization.per_tensor import ONNX_DTYPES
from dtype_reference.quantization.pieces import in_pieces
from dtype_reference.storage.sizes import natural

FLOAT_DTYPES = [
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
]
REAL_DTYPES = ["float32", "float16", "bfloat16"]
# "real" stands for the tensor's own `real_dtype`.
SCALE_DTYPES = ["real", E8M0]


def quantize_tensor(
    dtype: str,
    reals: ArrayLike,
    scales: ArrayLike,
    zero_points: ArrayLike,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
) -> Array:
    """The code of each number, as int64. The division is in `real_dtype`, and codes saturate."""
    element = _lookup_quantized(dtype)
    numbers = _held_by(real_dtype, reals)
    factors = _checked_scales(real_dtype, scale_dtype, scales)
    scale = spread(factors, numbers.shape, axis, block_size)
    zero_point = spread(_numbers(element, zero_points), numbers.shape, axis, block_size)
    return in_pieces(partial(_codes, element, real_dtype), np.int64, numbers, scale, zero_point)


def dequantize_tensor(
    dtype: str,
    values: ArrayLike,
    scales: ArrayLike,
    zero_points: ArrayLike,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
) -> Array:
    """The number that each code stands for, rounded to `real_dtype` and held in a float32."""
    element = _lookup_quantized(dtype)
    numbers = _numbers(element, values)
    factors = _checked_scales(real_dtype, scale_dtype, scales)
    scale = spread(factors, numbers.shape, axis, block_size)
    zero_point = spread(_numbers(element, zero_points), numbers.shape, axis, block_size)
    return in_pieces(partial(_reals, real_dtype), np.float32, numbers, scale, zero_point)


def _codes(
    element: DType, real_dtype: str, numbers: Array, scale: Array, zero_point: Array
) -> Array:
    quotients = rounded_to(real_dtype, numbers / scale)
    if element.kind == "float":
        shifted = quotients + zero_point
        return cast("float64", element.name, shifted.view(np.uint64), overflow="saturate")
    shifted = np.rint(quotients) + zero_point
    return np.asarray(np.clip(shifted, *limits(element)))


def _reals(real_dtype: str, numbers: Array, scale: Array, zero_point: Array) -> Array:
    products = (numbers - zero_point) * scale
    return rounded_to(real_dtype, products)


def parameter_shape(shape: tuple[int, ...], axis: int, block_size: int) -> tuple[int, ...]:
    """The shape that the scales and the zero points of a tensor must have."""
    if not -len(shape) <= whole_number(axis) < len(shape):
        raise ValueError(f"a tensor of rank {len(shape)} has no axis {axis}")
    if natural(block_size) == 0:
        return (shape[axis],)
    lengths = list(shape)
    lengths[axis] = (shape[axis] + block_size - 1) // block_size
    return tuple(lengths)


def rounded_to(real_dtype: str, numbers: Array) -> Array:
    """By way of float32, in which runtimes do the arithmetic of the two narrower dtypes."""
    if real_dtype not in REAL_DTYPES:
        raise ValueError(
            f"`real_dtype` must be one of {', '.join(REAL_DTYPES)}, not {real_dtype!r}"
        )
    in_float32 = to_float32(numbers)
    if real_dtype == "float32":
        return in_float32
    return rounded_once(real_dtype, in_float32)


def rounded_once(dtype: str, numbers: Array) -> Array:
    """The same as `cast` and back, at a tenth of its cost."""
    return in_pieces(partial(_piece_rounded_once, dtype), np.float64, numbers)


def _piece_rounded_once(dtype: str, numbers: Array) -> Array:
    fmt = format_of(lookup(dtype))
    _, exponents = np.frexp(numbers)
    leading_bits = np.maximum(exponents - 1, fmt.min_exponent)
    steps = np.ldexp(1.0, leading_bits - fmt.mantissa_bits)
    rounded: Array = np.rint(numbers / steps) * steps
    overflows = np.abs(rounded) >= 2.0 ** (fmt.bias + 1)
    return np.where(overflows, np.copysign(np.inf, rounded), rounded)


def spread(parameters: Array, shape: tuple[int, ...], axis: int, block_size: int) -> Array:
    """The scales or the zero points, in a shape that gives each element its own."""
    if parameters.shape != parameter_shape(shape, axis, block_size):
        raise ValueError(
            f"a tensor of shape {shape}, along axis {axis} with a block size of {block_size}, "
            f"needs scales and zero points of shape {parameter_shape(shape, axis, block_size)}, "
            f"not {parameters.shape}"
        )
    if block_size == 0:
        lengths = [1] * len(shape)
        lengths[axis] = shape[axis]
        return parameters.reshape(lengths)
    if parameters.shape[axis] == 1:  # they broadcast, which spares a layer two copies
        return parameters
    groups = np.arange(shape[axis]) // block_size
    return np.take(parameters, groups, axis)


def _numbers(element: DType, values: ArrayLike) -> Array:
    if element.kind == "float":
        return decode(element.name, values)
    return checked_values(values, element).astype(np.float64)


def _held_by(real_dtype: str, reals: ArrayLike) -> Array:
    numbers = to_float32(reals)
    if (rounded_to(real_dtype, numbers) != numbers).any():
        raise ValueError(f"the numbers and the scales must be values of {real_dtype}, and not NaN")
    return numbers


def _checked_scales(real_dtype: str, scale_dtype: str, scales: ArrayLike) -> Array:
    if scale_dtype not in SCALE_DTYPES:
        raise ValueError(f"`scale_dtype` must be {' or '.join(SCALE_DTYPES)}, not {scale_dtype!r}")
    numbers = _held_by(real_dtype, scales)
    if not (np.isfinite(numbers).all() and numbers.all()):
        raise ValueError("a scale must be finite, and not zero")
    if scale_dtype == E8M0 and not np.isin(numbers, decode(E8M0, np.arange(256))).all():
        raise ValueError("an e8m0 scale must be a power of two from 2^-127 to 2^127")
    return numbers


def _lookup_quantized(name: str) -> DType:
    if name not in (*ONNX_DTYPES, *FLOAT_DTYPES):
        raise ValueError(f"{name!r} is not one of {', '.join([*ONNX_DTYPES, *FLOAT_DTYPES])}")
    return lookup(name)
