"""ONNX's Cast, QuantizeLinear and DequantizeLinear as operations, on either runner."""

from typing import Any

import numpy as np
from onnx import helper

from dtype_conformance.adapters import onnx_models as models
from dtype_conformance.adapters.onnx_models import Runner, array_type, from_values
from dtype_reference.dtypes import Array
from dtype_reference.quantization.per_tensor import ONNX_DTYPES

_ROUND_MODES = {"up": "up", "down": "down", "nearest-away": "nearest"}


def cast(
    run: Runner, source: str, target: str, codes: Array, rounding: str, overflow: str, profile: str
) -> Any:
    version = models.opset(profile, source, target)
    mode = _round_mode(target, rounding)
    saturate = _saturate(target, overflow, version)
    to = models.tensor_type(target)
    node = helper.make_node("Cast", ["x"], ["y"], to=to, round_mode=mode, saturate=saturate)
    feeds = {"x": codes.view(array_type(source))}
    return run(models.model_of(node, feeds, target, version), feeds)


def _round_mode(target: str, rounding: str) -> str | None:
    """None leaves the attribute out."""
    if target == "float8_e8m0fnu" and rounding in _ROUND_MODES:
        return _ROUND_MODES[rounding]
    if target == "float8_e8m0fnu" or rounding != "nearest-even":
        raise NotImplementedError(f"Cast to {target} cannot be told to round {rounding}")
    return None


def _saturate(target: str, overflow: str, version: int) -> int | None:
    if target.startswith("float8"):
        saturating = "saturate-finite" if "fnuz" in target and version < 24 else "saturate"
        if overflow in ("nonsaturate", saturating):
            return int(overflow == saturating)
    elif overflow == ("saturate" if target.startswith(("float4", "float6_")) else "nonsaturate"):
        return None
    raise NotImplementedError(f"Cast to {target} cannot be told to {overflow}")


def quantize(run: Runner, dtype: str, reals: Array, scale: float, zero_point: int) -> Any:
    _require_integers(dtype)
    zero = np.array(zero_point).astype(array_type(dtype))
    feeds = {"x": reals, "scale": np.array(scale, np.float32), "zero": zero}
    return _linear(run, "QuantizeLinear", dtype, feeds, dtype, {}).astype(np.int64)


def dequantize(run: Runner, dtype: str, values: Array, scale: float, zero_point: int) -> Any:
    _require_integers(dtype)
    x = from_values(dtype, values)
    zero = np.array(zero_point).astype(array_type(dtype))
    feeds = {"x": x, "scale": np.array(scale, np.float32), "zero": zero}
    return _linear(run, "DequantizeLinear", dtype, feeds, "float32", {})


def quantize_tensor(
    run: Runner,
    dtype: str,
    reals: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
) -> Any:
    _require_axes(reals)
    scale, precision = _scale_and_precision(scales, real_dtype, scale_dtype)
    zero = from_values(dtype, zero_points)
    feeds = {"x": reals.astype(array_type(real_dtype)), "scale": scale, "zero": zero}
    attributes = {"axis": axis, "block_size": block_size, "precision": precision}
    codes = _linear(run, "QuantizeLinear", dtype, feeds, dtype, attributes)
    return models.to_values(dtype, codes)


def dequantize_tensor(
    run: Runner,
    dtype: str,
    values: Array,
    scales: Array,
    zero_points: Array,
    axis: int,
    block_size: int,
    real_dtype: str = "float32",
    scale_dtype: str = "real",
) -> Any:
    _require_axes(values)
    x = from_values(dtype, values)
    zero = from_values(dtype, zero_points)
    scale, precision = _scale_and_precision(scales, real_dtype, scale_dtype)
    feeds = {"x": x, "scale": scale, "zero": zero}
    attributes = {"axis": axis, "block_size": block_size, "output_dtype": precision}
    reals = _linear(run, "DequantizeLinear", dtype, feeds, real_dtype, attributes)
    return reals.astype(np.float32)


def _scale_and_precision(scales: Array, real_dtype: str, scale_dtype: str) -> tuple[Any, Any]:
    """The arithmetic is in the scale's type, unless an attribute names another."""
    if scale_dtype == "real":
        return scales.astype(array_type(real_dtype)), None
    return scales.astype(array_type(scale_dtype)), models.tensor_type(real_dtype)


def _linear(
    run: Runner, operator: str, dtype: str, feeds: dict[str, Array], output: str, attributes: Any
) -> Any:
    node = helper.make_node(operator, list(feeds), ["y"], **attributes)
    return run(models.model_of(node, feeds, output, models.opset("onnx", dtype)), feeds)


def _require_integers(dtype: str) -> None:
    if dtype not in ONNX_DTYPES:
        raise NotImplementedError(f"it does not quantise to {dtype}")


def _require_axes(tensor: Array) -> None:
    if tensor.ndim == 1:
        raise NotImplementedError("it gives a tensor of rank 1 only one scale")
