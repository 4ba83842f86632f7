"""Quantisation with one scale and zero point for a whole tensor. The dtype picks the scheme.

ONNX's, for intN and uintN:   code = round_to_even(x / scale) + zero_point
OnDeviceTraining's, the rest: code = round_away(x / scale - zero_point)

Every step rounds to float32. It is taken in float64 and then rounded, which for one operation on
float32 operands gives what float32 arithmetic gives.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, DType, checked_values, limits, lookup, to_float32
from dtype_reference.quantization.qtypes import narrowed

ONNX_DTYPES = ["int2", "uint2", "int4", "uint4", "int8", "uint8", "int16", "uint16"]


def choose_quantization(
    dtype: str, reals: ArrayLike, *, value_bits: int | None = None
) -> tuple[float, int]:
    """The scale and zero point that spread these numbers over a symN, sym_int32 or asymN."""
    element = _lookup_quantized(dtype)
    _, high = limits(narrowed(element, value_bits))
    if not high:
        raise ValueError("one signed bit has no positive code, so no scale fits it")
    numbers = to_float32(reals)
    if not np.isfinite(numbers).all():
        raise ValueError("no scale fits NaN or infinity")
    if not numbers.any():
        return 1.0, 0
    if element.quantization == "symmetric":
        return _checked_scale(np.abs(numbers).max() / to_float32(high)), 0

    least, greatest = numbers.min(), numbers.max()
    span = to_float32(greatest - least)
    scale = _checked_scale(span / to_float32(high) if span else abs(least))
    zero_point = int(_round_away(to_float32(least / scale)))
    return scale, _checked_zero_point(element, zero_point)


def quantize(
    dtype: str, reals: ArrayLike, scale: float, zero_point: int, *, value_bits: int | None = None
) -> Array:
    """The code of each number, as int64. Past the range it is the nearest code; NaN is refused."""
    element = lookup(dtype)
    zero_point = _checked_zero_point(element, zero_point)
    quotients = to_float32(to_float32(reals) / _checked_scale(scale))
    if np.isnan(quotients).any():
        raise ValueError("NaN has no code")
    if dtype in ONNX_DTYPES:
        codes = np.rint(quotients) + zero_point
    else:
        codes = _round_away(to_float32(quotients - to_float32(zero_point)))
    low, high = limits(narrowed(element, value_bits))
    return np.asarray(np.clip(codes, low, high), np.int64)


def dequantize(dtype: str, values: ArrayLike, scale: float, zero_point: int) -> Array:
    """The number that each code stands for, as float32."""
    steps = _steps_from_zero(lookup(dtype), values, zero_point)
    return to_float32(to_float32(steps) * _checked_scale(scale)).astype(np.float32)


def requantize(
    source: str,
    target: str,
    values: ArrayLike,
    scale: float,
    zero_point: int,
    *,
    value_bits: int | None = None,
) -> tuple[Array, float, int]:
    """Convert among symN, sym_int32 and asymN: the new codes, scale and zero point.

    Into sym_int32, or to the same dtype, the scale is kept and nothing is lost.
    """
    old = _lookup_quantized(source)
    new = narrowed(lookup(target), value_bits)
    steps = _steps_from_zero(old, values, zero_point)
    if target == "sym_int32":
        return checked_values(steps, new).astype(np.int64), _checked_scale(scale), 0
    if target == source:
        return steps - zero_point, _checked_scale(scale), zero_point
    reals = dequantize(source, values, scale, zero_point)
    new_scale, new_zero_point = choose_quantization(target, reals)
    return quantize(target, reals, new_scale, new_zero_point), new_scale, new_zero_point


def _steps_from_zero(dtype: DType, values: ArrayLike, zero_point: int) -> Array:
    """Each code as a whole number of scales."""
    zero_point = _checked_zero_point(dtype, zero_point)
    codes = checked_values(values, dtype).astype(np.int64)
    return codes - zero_point if dtype.name in ONNX_DTYPES else codes + zero_point


def _round_away(numbers: Array) -> Array:
    """To the nearest integer, ties away from zero. In float32, 0.49999997 + 0.5 would be 1."""
    return np.asarray(np.trunc(numbers + np.copysign(0.5, numbers)))


def _checked_scale(scale: ArrayLike) -> float:
    scales = to_float32(scale)
    if scales.size != 1:
        raise ValueError(f"one scale serves the whole tensor, and {scales.size} were given")
    rounded = float(scales.item())
    if not 0 < rounded < np.inf:
        raise ValueError(f"a scale must be a positive, finite float32, and this one is {rounded}")
    return rounded


def _checked_zero_point(dtype: DType, zero_point: int) -> int:
    if dtype.name in ONNX_DTYPES:
        low, high = limits(dtype)
    elif dtype.quantization == "asymmetric":
        low, high = limits(lookup("int32"))
    elif dtype.quantization == "symmetric":
        low, high = 0, 0
    else:
        raise ValueError(f"no scheme quantises to {dtype.name!r}")
    try:
        fits = low <= zero_point <= high and zero_point == int(zero_point)
    except TypeError:
        raise ValueError(f"the zero point {zero_point!r} is not one integer") from None
    if not fits:
        raise ValueError(f"the zero point {zero_point} is not an integer from {low} to {high}")
    return int(zero_point)


def _lookup_quantized(name: str) -> DType:
    dtype = lookup(name)
    if dtype.quantization is None:
        raise ValueError(f"{name!r} is not one of symN, sym_int32 and asymN")
    return dtype
