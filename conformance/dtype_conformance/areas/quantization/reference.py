"""The reference's quantisation."""

from dtype_reference import conversion, quantization
from dtype_reference.dtypes import Array

dequantize = quantization.dequantize


def choose_quantization(dtype: str, reals: Array, value_bits: int = 0) -> tuple[float, int]:
    return quantization.choose_quantization(dtype, reals, value_bits=value_bits or None)


def quantize(dtype: str, reals: Array, scale: float, zero_point: int, value_bits: int = 0) -> Array:
    return quantization.quantize(dtype, reals, scale, zero_point, value_bits=value_bits or None)


def requantize(
    source: str, target: str, values: Array, scale: float, zero_point: int, value_bits: int = 0
) -> tuple[Array, float, int]:
    return quantization.requantize(
        source, target, values, scale, zero_point, value_bits=value_bits or None
    )


def convert_tensor(
    source: str,
    target: str,
    data: bytes,
    count: int,
    scale: float,
    zero_point: int,
    value_bits: int = 0,
) -> tuple[bytes, float, int]:
    return conversion.convert_tensor(
        source, target, data, count, scale, zero_point, value_bits=value_bits or None
    )
