"""The reference's quantisation."""

from dtype_reference.dtypes import Array
from dtype_reference.odt import conversion
from dtype_reference.quantization import per_tensor

dequantize = per_tensor.dequantize


def choose_quantization(dtype: str, reals: Array, value_bits: int = 0) -> tuple[float, int]:
    return per_tensor.choose_quantization(dtype, reals, value_bits=value_bits or None)


def quantize(dtype: str, reals: Array, scale: float, zero_point: int, value_bits: int = 0) -> Array:
    return per_tensor.quantize(dtype, reals, scale, zero_point, value_bits=value_bits or None)


def requantize(
    source: str, target: str, values: Array, scale: float, zero_point: int, value_bits: int = 0
) -> tuple[Array, float, int]:
    return per_tensor.requantize(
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
