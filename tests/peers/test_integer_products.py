"""Real integer kernels. Each verdict here is the same on any x86-64 with AVX2."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
from onnx import parser
from onnx.reference import ReferenceEvaluator
from tools.peers import BASELINES

from dtype_conformance.judging.baseline import read_baseline
from dtype_conformance.targets.target import find_target
from dtypeproof.api import opened

MATMUL_INTEGER = """
<ir_version: 10, opset_import: ["" : 21]>
g (uint8[M, K] a, int8[K, N] b, uint8[Z] zeros) => (int32[M, N] y) {
    y = MatMulInteger(a, b, zeros)
}
"""
IN_ONNXRUNTIME = f"""
import numpy as np, onnx, onnxruntime
model = onnx.parser.parse_model({MATMUL_INTEGER!r}).SerializeToString()
feeds = dict(a=np.uint8([[255, 255]]), b=np.int8([[127], [127]]), zeros=np.uint8([0]))
print(onnxruntime.InferenceSession(model).run(None, feeds)[0].item())
"""
IN_TORCH = """
import json, torch
from torch.ao.nn.quantized import functional
from dtype_conformance.adapters.torch.integer_products import requantized_matmul
import dtypeproof, types

x = torch.quantize_per_tensor(torch.full((1, 2), 255.0), 1.0, 0, torch.quint8)
weights = torch.quantize_per_tensor(torch.full((1, 2), 127.0), 1.0, 0, torch.qint8)
adapter = types.ModuleType("dtype_conformance.adapters.torch")
adapter.requantized_matmul = requantized_matmul
for torch.backends.quantized.engine in "x86", "fbgemm", "onednn":
    direct = functional.linear(x, weights, None, 512.0, 0).int_repr().item()
    report = dtypeproof.check(adapter, pattern="requantized-matmul/*/uint8/by-int8/one-pair")
    print(json.dumps([direct, *(finding.fault for finding in report.findings)]))
"""


@pytest.fixture
def without_vnni(write):
    """This Python, on an emulated Haswell."""
    command = shlex.join(["qemu-x86_64", "-cpu", "Haswell", sys.executable])
    python = write("python", f'#!/bin/sh\nexec {command} "$@"\n')
    python.chmod(0o755)
    return python


def test_onnxruntime_saturates_without_vnni(without_vnni):
    direct = subprocess.run([without_vnni, "-c", IN_ONNXRUNTIME], capture_output=True, text=True)
    assert direct.stdout == "32767\n"
    with opened(find_target("onnxruntime", python=without_vnni, timeout=600), None, ()) as session:
        checks = session.checks(["uint8/by-int8/one-pair", "integer-matmul/sums/uint8/top-bit"])
        verdicts = {check.rule_id: session.run(check).result.verdict for check in checks}
    assert verdicts == {
        "integer-matmul/sums": "passed",
        "integer-matmul/saturation": "failed",
        "requantized-matmul/saturation": "failed",
    }


@pytest.mark.parametrize("name", ["onnxruntime", "onnxruntime-standard", "onnxruntime-opset-19"])
def test_the_baselines_of_onnxruntime_hold_with_and_without_vnni(spec, name):
    """Nothing tells it to leave VNNI alone, so these checks may pass or fail."""
    known = read_baseline(BASELINES / f"{name}.toml").known
    saturating = [check for check in spec.ids() if "matmul/saturation/uint8/by-int8/" in check]
    assert saturating
    assert [check for check in saturating if check not in known or not known[check].varies] == []


def test_each_engine_of_torch_saturates_without_vnni():
    avx2 = os.environ | {"FBGEMM_ENABLE_INSTRUCTIONS": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    output = subprocess.check_output([sys.executable, "-c", IN_TORCH], env=avx2, text=True)
    assert list(map(json.loads, output.splitlines())) == [[64, "integer-matmul/pairs-saturate"]] * 3


def test_onnx_lays_a_zero_point_for_each_row_along_k():
    a, b = np.uint8([[10, 10], [10, 11]]), np.int8([[1], [2]])
    evaluator = ReferenceEvaluator(parser.parse_model(MATMUL_INTEGER))
    [got] = evaluator.run(None, {"a": a, "b": b, "zeros": np.uint8([1, 5])})
    assert got.tolist() == [[19], [21]] != [[27], [17]]


@pytest.mark.parametrize(
    ("kernels", "recipe"),
    [("BUILTIN_WITHOUT_DEFAULT_DELEGATES", "twice-up"), ("BUILTIN_REF", "float64-away")],
)
def test_the_other_kernels_of_litert_pass_with_recipes_of_their_own(
    cli, monkeypatch, kernels, recipe
):
    monkeypatch.setenv("LITERT_KERNELS", kernels)
    run = cli("check", "litert", "-k", "requantized_matmul", report=True)
    assert run.status == 0
    assert {words.split()[0] for words in run.report["conventions"].values()} == {recipe}
