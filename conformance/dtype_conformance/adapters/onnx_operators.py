"""ONNX's Cast, QuantizeLinear and DequantizeLinear as operations, on either runner."""

import numpy as np

from dtype_conformance.adapters.onnx_models import Runner, array_type, one_node, tensor_type
from dtype_conformance.adapters.onnx_terms import cast_attributes, opset
from dtype_reference.dtypes import Array
from dtype_reference.quantization import ONNX_DTYPES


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


def _parameters(dtype: str, scale: float, zero_point: int) -> list[Array]:
    if dtype not in ONNX_DTYPES:
        raise NotImplementedError(f"it does not quantise to {dtype}")
    return [np.array(scale, np.float32), np.array(zero_point).astype(array_type(dtype))]
