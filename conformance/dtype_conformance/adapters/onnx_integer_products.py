"""ONNX's MatMulInteger and QLinearMatMul as operations, on either runner."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from dtype_conformance.adapters.onnx_models import Runner, model_of
from dtype_reference.dtypes import Array


def integer_matmul(
    run: Runner,
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_zero_points: Array,
    b_zero_points: Array,
) -> Any:
    _require_bytes(left, right)
    constants = {
        "b": b.T.astype(right),
        "a_zero": a_zero_points.astype(left).squeeze(),
        "b_zero": b_zero_points.astype(right).squeeze(),
    }
    return _product(run, "MatMulInteger", a.astype(left), constants, "int32")


def requantized_matmul(
    run: Runner,
    left: str,
    right: str,
    a: Array,
    b: Array,
    a_zero_point: int,
    b_zero_points: Array,
    a_scale: float,
    b_scales: Array,
    scale: float,
    zero_point: int,
) -> Any:
    _require_bytes(left, right)
    constants = {
        "a_scale": np.array(a_scale),
        "a_zero": np.array(a_zero_point, left),
        "b": b.T.astype(right),
        "b_scale": b_scales.squeeze(),
        "b_zero": b_zero_points.astype(right).squeeze(),
        "y_scale": np.array(scale),
        "y_zero": np.array(zero_point, left),
    }
    return _product(run, "QLinearMatMul", a.astype(left), constants, left)


def _product(run: Runner, operator: str, x: Array, constants: dict[str, Any], output: str) -> Any:
    """The weights are constants, as in a real model, so a runtime may pack them ahead."""
    feeds = {"a": x}
    model = model_of(helper.make_node(operator, ["a", *constants], ["y"]), feeds, output, 21)
    tensors = [numpy_helper.from_array(array, key) for key, array in constants.items()]
    model.graph.initializer.extend(tensors)
    return run(model, feeds)


def _require_bytes(left: str, right: str) -> None:
    if not {left, right} <= {"int8", "uint8"}:
        raise NotImplementedError("it multiplies only int8 and uint8")
