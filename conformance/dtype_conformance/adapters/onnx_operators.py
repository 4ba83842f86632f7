"""ONNX's Cast, QuantizeLinear and DequantizeLinear as operations, on either runner."""

from typing import Any

import numpy as np

from dtype_conformance.adapters.onnx_models import Runner, array_type, one_node, tensor_type
from dtype_conformance.adapters.onnx_terms import cast_attributes, opset
from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_tensor import ONNX_DTYPES


class Operators:
    def __init__(self, run: Runner) -> None:
        self._run = run

    def cast(
        self, source: str, target: str, codes: Array, rounding: str, overflow: str, profile: str
    ) -> Array:
        version = opset(profile, source, target)
        attributes = cast_attributes(target, rounding, overflow, version)
        model = one_node("Cast", version, [source], target, to=tensor_type(target), **attributes)
        return self._run(model, [codes.view(array_type(source))])

    def quantize(self, dtype: str, reals: Array, scale: float, zero_point: int) -> Array:
        parameters = _parameters(dtype, scale, zero_point)
        inputs = ["float32", "float32", dtype]
        model = one_node("QuantizeLinear", opset("onnx", dtype), inputs, dtype)
        return self._run(model, [reals, *parameters]).astype(np.int64)

    def dequantize(self, dtype: str, values: Array, scale: float, zero_point: int) -> Array:
        parameters = _parameters(dtype, scale, zero_point)
        inputs = [dtype, "float32", dtype]
        model = one_node("DequantizeLinear", opset("onnx", dtype), inputs, "float32")
        return self._run(model, [values.astype(array_type(dtype)), *parameters])

    def quantize_tensor(
        self, dtype: str, reals: Array, *parameters: Any, real_dtype: str = "float32"
    ) -> Array:
        arrays, attributes = _along_an_axis(dtype, real_dtype, reals.ndim, *parameters)
        inputs = [real_dtype, real_dtype, dtype]
        model = one_node("QuantizeLinear", opset("onnx", dtype), inputs, dtype, **attributes)
        codes = self._run(model, [reals.astype(array_type(real_dtype)), *arrays])
        return (codes.view(np.uint8) if dtype.startswith("float") else codes).astype(np.int64)

    def dequantize_tensor(
        self, dtype: str, values: Array, *parameters: Any, real_dtype: str = "float32"
    ) -> Array:
        arrays, attributes = _along_an_axis(dtype, real_dtype, values.ndim, *parameters)
        inputs = [dtype, real_dtype, dtype]
        model = one_node("DequantizeLinear", opset("onnx", dtype), inputs, real_dtype, **attributes)
        return self._run(model, [_of_codes(dtype, values), *arrays]).astype(np.float32)


def _along_an_axis(
    dtype: str,
    real_dtype: str,
    rank: int,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
) -> tuple[list[Array], dict[str, int]]:
    """The operator's second and third inputs, and its attributes."""
    if rank == 1:
        raise NotImplementedError("it gives a tensor of rank 1 only one scale")
    arrays = [scales.astype(array_type(real_dtype)), _of_codes(dtype, zero_points)]
    return arrays, {"axis": axis, "block_size": block_size}


def _of_codes(dtype: str, values: Array) -> Array:
    if dtype.startswith("float"):
        return values.astype(np.uint8).view(array_type(dtype))
    return values.astype(array_type(dtype))


def _parameters(dtype: str, scale: float, zero_point: int) -> list[Array]:
    if dtype not in ONNX_DTYPES:
        raise NotImplementedError(f"it does not quantise to {dtype}")
    return [np.array(scale, np.float32), np.array(zero_point).astype(array_type(dtype))]
