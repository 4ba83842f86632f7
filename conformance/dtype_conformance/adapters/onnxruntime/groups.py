"""The kernels with which onnxruntime's `MatMulNBitsQuantizer` quantises weights."""

from typing import Any

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as kernels

from dtype_conformance.adapters.groups import unpacked_rows
from dtype_reference.dtypes import Array, lookup_any


def group_encode(
    dtype: str, reals: Array, group_shape: tuple[int, ...], real_dtype: str = "float32"
) -> tuple[Any, Any, Any]:
    """A signed dtype is `is_symmetric`, whose zero point is the middle of the unsigned values."""
    bits, (height, width) = lookup_any(dtype).bits, group_shape
    if dtype not in ("int2", "uint2", "int4", "uint4", "int8", "uint8"):
        raise NotImplementedError("it has only integers of 2, 4 or 8 bits")
    if height != 1 or width not in (16, 32, 64, 128, 256):
        raise NotImplementedError("it has only groups of 16 to 256 along a row")
    if real_dtype == "bfloat16":
        raise NotImplementedError("it has no bfloat16")
    quantize_matmul = getattr(kernels, f"quantize_matmul_{bits}bits")
    is_symmetric = dtype.startswith("int")
    rows, columns = reals.shape
    groups = -(-columns // width)
    weights = np.zeros((groups * width, rows), real_dtype)
    weights[:columns] = reals.T
    packed = np.zeros((rows, groups, width * bits // 8), np.uint8)
    scales = np.zeros((rows, groups), real_dtype)
    zeros = np.zeros((rows, -(-groups * bits // 8)), np.uint8)
    quantize_matmul(packed, weights, scales, zeros, width, rows, columns, is_symmetric)
    values = unpacked_rows(packed, bits, columns).astype(np.int64)
    scales = scales.astype(np.float32)
    if is_symmetric:
        return values - 2 ** (bits - 1), scales, np.zeros_like(scales)
    return values, scales, -scales * unpacked_rows(zeros, bits, groups)
