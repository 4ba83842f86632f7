"""OnDeviceTraining's one public entry: a packed tensor in, and one of another qtype out.

A dtype that has no scale and no zero point is given, and gives back, 1 and 0.
"""

import numpy as np

from dtype_reference.dtypes import Array, to_float32
from dtype_reference.quantization.per_tensor import (
    choose_quantization,
    dequantize,
    quantize,
    requantize,
)
from dtype_reference.quantization.qtypes import QType, qtype
from dtype_reference.storage.packing import pack, unpack
from dtype_reference.storage.sizes import nbytes


def convert_tensor(
    source: str,
    target: str,
    data: bytes,
    count: int,
    scale: float,
    zero_point: int,
    *,
    value_bits: int | None = None,
) -> tuple[bytes, float, int]:
    """The new tensor's bytes, scale and zero point. `value_bits` narrows a sym_int32 target."""
    old, new = qtype(source), qtype(target)
    values = unpack(source, data, count)
    if len(data) != nbytes(source, count):
        raise ValueError(f"{count} elements take {nbytes(source, count)} bytes, not {len(data)}")
    if source == target:
        return bytes(data), scale, zero_point
    if old == new or QType.BOOL in (old, new):
        raise ValueError(f"there is no conversion from {source} to {target}")

    if new == QType.INT32:
        return pack(target, _integers(old, values, zero_point)), 1.0, 0
    if old == QType.INT32 and new in (QType.SYM, QType.SYM_INT32):
        return pack(target, values), 1.0, 0
    if old in (QType.SYM, QType.ASYM) and new == QType.SYM_INT32:
        codes, scale, zero_point = requantize(source, target, values, scale, zero_point)
        return pack(target, codes), scale, zero_point

    reals = _reals(source, values, scale, zero_point)
    if new == QType.FLOAT32:
        return pack(target, reals.view(np.uint32)), 1.0, 0
    scale, zero_point = choose_quantization(target, reals, value_bits=value_bits)
    codes = quantize(target, reals, scale, zero_point)
    return pack(target, codes), scale, zero_point


def _integers(old: QType, values: Array, zero_point: int) -> Array:
    """A float is truncated. Of a quantised tensor, the scale is ignored."""
    if old != QType.FLOAT32:
        return values.astype(np.int64) + zero_point
    reals = values.view(np.float32)
    if not (np.abs(reals) <= 2**31).all():
        raise ValueError("a number is NaN, or does not fit an int32")
    return reals.astype(np.int64)


def _reals(source: str, values: Array, scale: float, zero_point: int) -> Array:
    if qtype(source) == QType.FLOAT32:
        return values.view(np.float32)
    if qtype(source) == QType.INT32:
        return to_float32(values).astype(np.float32)
    return dequantize(source, values, scale, zero_point)
