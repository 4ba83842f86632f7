"""The reference's bitsandbytes tensors, and the other right ways to round their products."""

import math

import numpy as np

from dtype_reference import bitsandbytes
from dtype_reference.dtypes import Array, to_float32
from dtype_reference.quantization.per_axis import rounded_once


def bnb_dequantize(
    quant_type: str,
    data: bytes,
    shape: tuple[int, ...],
    absmax: Array,
    block_size: int,
    real_dtype: str = "float32",
    zeros: str = "",
    narrows: str = "",
) -> Array:
    if not (zeros or narrows):
        return bitsandbytes.dequantize(quant_type, data, shape, absmax, block_size, real_dtype)
    table, scales = bitsandbytes.levels_of(quant_type), absmax.astype(np.float64)
    if zeros and quant_type == "fp4":
        table[8] = -0.0
    if narrows in ("level", "both"):
        table = rounded_once(real_dtype, table)
    if narrows in ("scale", "both"):
        scales = rounded_once(real_dtype, scales)
    count = math.prod(shape)
    levels = table.take(bitsandbytes.unpacked(data, count))
    products = levels * bitsandbytes.spread(scales, block_size, count)
    if narrows != "nothing":
        products = to_float32(products)
    return rounded_once(real_dtype, products).astype(np.float32).reshape(shape)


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
    zeros: str = "",
    narrows: str = "",
    scale: str = "",
) -> Array:
    absmax = bitsandbytes.nested_scales(absmax_codes, nested_table, nested_absmax, offset)
    if scale:
        entries = nested_table.astype(np.float64).take(np.frombuffer(absmax_codes, np.uint8))
        factors = bitsandbytes.spread(nested_absmax, bitsandbytes.NESTED_BLOCK_SIZE, entries.size)
        exact = entries * factors + float(offset)
        absmax = to_float32(exact) if scale == "fused" else exact
    return bnb_dequantize(quant_type, data, shape, absmax, block_size, real_dtype, zeros, narrows)


def bnb_quantize(quant_type: str, reals: Array, block_size: int) -> tuple[bytes, Array]:
    return bitsandbytes.quantize(quant_type, reals, block_size)
