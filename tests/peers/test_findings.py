"""The faults in casts and quantisation, confirmed by direct calls that share no code with ours."""

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import pytest
import torch
from onnx import parser
from onnx.reference import ReferenceEvaluator

PAST_THE_TIE = 1 + 2**-8 + 2**-40  # of the bfloat16 values 1 and 1 + 2^-7
INTEGER_PAST_THE_TIE = 2**24 + 2**16 + 1  # of 2^24 and 2^24 + 2^17
FLOAT, BOOL, BFLOAT16, E4M3FN, E5M2, INT4, E8M0 = 1, 9, 16, 17, 19, 22, 24

jax.config.update("jax_enable_x64", True)


def model(array, body):
    source = {"float32": "float", "float64": "double", "int32": "int32"}[array.dtype.name]
    header = '<ir_version: 11, opset_import: ["" : 24]>'
    return parser.parse_model(f"{header} g ({source}[N] x) => (float[N] y) {{ {body} }}")


def there_and_back(*casts):
    """The nodes that make each cast in turn, and then one to float32."""
    steps = [*casts, f"to = {FLOAT}"]
    names = ["x", *(f"t{index}" for index in range(len(casts))), "y"]
    return " ".join(f"{names[i + 1]} = Cast<{step}>({names[i]})" for i, step in enumerate(steps))


def in_onnxruntime(array, *casts):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    serialized = model(array, there_and_back(*casts)).SerializeToString()
    return onnxruntime.InferenceSession(serialized, options).run(None, {"x": array})[0]


def in_evaluator(array, body):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model(array, body)).run(None, {"x": array})[0]


def test_torch_rounds_twice():
    assert torch.tensor(1 + 2**-11 + 2**-40, dtype=torch.float64).to(torch.float16).item() == 1
    assert torch.tensor(PAST_THE_TIE, dtype=torch.float64).to(torch.bfloat16).item() == 1
    assert torch.tensor(INTEGER_PAST_THE_TIE, dtype=torch.int32).to(torch.bfloat16).item() == 2**24


def test_jax_rounds_twice():
    assert jnp.array(PAST_THE_TIE, jnp.float64).astype(jnp.bfloat16).item() == 1
    assert jnp.array(INTEGER_PAST_THE_TIE, jnp.int32).astype(jnp.bfloat16).item() == 2**24


def test_jax_flushes_subnormals():
    assert jnp.array(np.uint16([1]).view(jnp.bfloat16)).astype(jnp.float64).item() == 0
    assert jnp.array(np.float32([2**-127])).astype(bool).item() is False


def test_jax_takes_the_largest_fp4_for_infinity():
    assert jnp.array([6.0], jnp.float4_e2m1fn).astype(jnp.int32).item() == 2**31 - 1


@pytest.mark.parametrize(
    ("array", "casts", "got"),
    [
        (np.float32([480]), [f"to = {E4M3FN}, saturate = 0"], [448]),
        (np.float32([61440]), [f"to = {E5M2}, saturate = 0"], [np.nan]),
        (np.float32([0.5, 2.5]), [f"to = {INT4}"], [1, 3]),
        (np.float32([-0.0]), [f"to = {E4M3FN}", f"to = {BOOL}"], [1]),
        (np.float32([2**-127]), [f"to = {E8M0}", f"to = {BOOL}"], [0]),
        (np.float64([PAST_THE_TIE]), [f"to = {BFLOAT16}"], [1]),
        (np.int32([INTEGER_PAST_THE_TIE]), [f"to = {BFLOAT16}"], [2**24]),
        (np.float64([1.0625 + 2**-52]), [f"to = {E4M3FN}"], [1]),
        (np.float64([1 + 2**-52]), [f'to = {E8M0}, round_mode = "up"'], [1]),
    ],
)
def test_onnxruntime(array, casts, got):
    np.testing.assert_array_equal(in_onnxruntime(array, *casts), got)


@pytest.mark.parametrize(
    ("number", "cast", "got"),
    [
        (np.inf, f"to = {E8M0}", np.nan),
        (2**-140, f'to = {E8M0}, saturate = 0, round_mode = "nearest"', 2**-127),
        (1.5, f"to = {INT4}", 1),
    ],
)
def test_onnx_evaluator_casts(number, cast, got):
    np.testing.assert_array_equal(in_evaluator(np.float32([number]), there_and_back(cast)), [got])


def test_onnx_evaluator_quantizes_a_huge_number_to_the_least_code():
    body = (
        "s = Constant<value = float {1}>() z = Constant<value = int8 {0}>() "
        f"q = QuantizeLinear(x, s, z) y = Cast<to = {FLOAT}>(q)"
    )
    assert in_evaluator(np.float32([3e9, np.inf]), body).tolist() == [-128, -128]


@pytest.mark.parametrize(
    ("version", "constant", "source", "target", "got"),
    [
        (19, "true", "i1", "i32", "-1"),
        (22, "true", "i1", "i32", "1"),
        (19, "2", "i32", "i1", "false"),
        (22, "2", "i32", "i1", "true"),
        (19, "true", "i1", "i64", "-1"),
        (22, "true", "i1", "i64", "1"),
        (19, "2", "i64", "i1", "false"),
        (22, "2", "i64", "i1", "true"),
        (19, "true", "i1", "f32", "-1.000000e+00"),
        (22, "true", "i1", "f32", "-1.000000e+00"),
        (19, "1.0", "f32", "i1", "false"),
        (22, "1.0", "f32", "i1", "false"),
    ],
)
def test_mlir(version, constant, source, target, got):
    old, new, key = f"tensor<{source}>", f"tensor<{target}>", "values" if version > 20 else "value"
    text = f"""func.func @f() -> {new} {{
        %0 = "tosa.const"() <{{{key} = dense<{constant}> : {old}}}> : () -> {old}
        %1 = "tosa.cast"(%0) : ({old}) -> {new}
        return %1 : {new} }}"""
    command = [f"mlir-opt-{version}", "--canonicalize"]
    assert f"dense<{got}> : {new}" in subprocess.check_output(command, input=text, text=True)


def test_onnx_evaluator_does_so_along_an_axis_too():
    body = (
        "s = Constant<value = float[2] {1, 2}>() z = Constant<value = int8[2] {0, 0}>() "
        f"q = QuantizeLinear<axis = 0>(x, s, z) y = Cast<to = {FLOAT}>(q)"
    )
    assert in_evaluator(np.float32([3e9, 9e9]), body).tolist() == [-128, -128]
