"""Modelled kernels. No right one is accused, its choices are named, and a wrong one is narrowed."""

import subprocess
import sys

import pytest
from tools.tolerance import table

import dtypeproof
import program
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_spec.loader import load_spec
from manual import ROOT
from matmul.modelled import BFLOAT16, KERNELS, kernel, symmetric


def verdicts(spec, module, pattern, profile="standard"):
    session = Session(InProcess(module), spec, profile)
    return {session.run(check).result.verdict for check in session.checks(pattern)}


@pytest.mark.parametrize(("turn", "name"), list(enumerate(KERNELS)), ids=list(KERNELS))
def test_no_legitimate_kernel_is_accused(spec, turn, name):
    """Each meets every case, and its own share of the grids."""
    session = Session(InProcess(KERNELS[name]), spec, "standard")
    checks = [check for check in session.checks("quantized_matmul") if "int" in check.dtypes[0]]
    grids = [check for check in checks if check.is_grid and check.shape not in ("layer", "thin")]
    chosen = [check for check in checks if not check.is_grid] + grids[turn % 19 :: 19]
    results = [session.run(check).result for check in chosen]
    assert [result.id for result in results if result.is_failure] == []
    assert {"matmul/sparse", "matmul/bound"} <= {r.rule for r in results if r.verdict == "passed"}


def test_an_offset_may_be_rounded_where_a_scale_may_not(spec):
    pattern = "matmul/scale-bits/uint4/fine-scales-zero-points"
    assert verdicts(spec, KERNELS["offset in float16"], pattern) == {"passed"}
    assert verdicts(spec, kernel(weights=BFLOAT16), pattern) == {"failed"}


def test_small_weights_do_not_hide_a_sum_in_float16_from_its_control(spec):
    module = KERNELS["int8 by row, split in float16"]
    assert "failed" not in verdicts(spec, module, "matmul/exact/int2/")


@pytest.mark.parametrize(
    ("name", "subject", "words"),
    [
        ("plain", "activations", "kept"),
        ("in bfloat16", "activations", "rounded to bfloat16"),
        ("int8 by 32, float16 scale", "activations", "quantised to int8, symmetric"),
        ("min-max by row", "activations", "quantised to int8, min-max"),
        ("fp8 by row", "activations", "rounded in no known way"),
        ("tiles of 16", "accumulator", "24 bits, nearest"),
        ("float16 accumulator", "accumulator", "11 bits, nearest"),
        ("14 bits, chopped", "accumulator", "14 bits, chopped"),
    ],
)
def test_its_choices_are_reported(spec, name, subject, words):
    report = Session(InProcess(KERNELS[name]), spec, "standard").report("matmul/conventions/uint4/")
    assert report.ok
    assert report.conventions[f"uint4 {subject}"] == words


@pytest.mark.parametrize(
    ("pin", "keeps_it", "breaks_it"),
    [
        ('activations = ["kept"]', "plain", "int8 by 16"),
        ('activations = ["int8-symmetric"]', "int8 by 16", "min-max by row"),
        ("accumulator_bits = [24]", "tiles of 16", "float16 accumulator"),
        ('accumulator_rounding = ["nearest"]', "tiles of 16", "24 bits, chopped"),
    ],
)
def test_a_profile_pins_each_choice(write, pin, keeps_it, breaks_it):
    text = f'[profile.ours]\ntext = "Ours."\nextends = "standard"\nconvention = [{{ {pin} }}]'
    spec = load_spec([write("ours.toml", f"version = 1\n{text}")])
    chosen = "matmul/conventions/uint4/", "matmul/exact/int4/both-signs"
    assert verdicts(spec, KERNELS[keeps_it], chosen, "ours") == {"passed"}
    assert "failed" in verdicts(spec, KERNELS[breaks_it], "matmul/conventions/uint4/", "ours")


def test_several_choices_are_refused_as_only_one_would_be_judged(cli, write):
    pin = 'convention = [{ activations = ["kept", "bfloat16"] }]'
    path = write("ours.toml", f'version = 1\n[profile.ours]\ntext = "Ours."\n{pin}')
    run = cli("check", "--spec", path)
    assert run.status == 2
    assert "`activations` takes one choice, not 2" in run.output


def test_a_lossy_kernel_is_held_to_the_bound_alone(spec):
    pattern = "matmul/*/uint4/*-block32-float32/aligned"
    lossy, wrong = (kernel(weights=lambda w, gain=gain: w * gain) for gain in (1.01, 1.25))
    assert "failed" in verdicts(spec, lossy, pattern)
    assert verdicts(spec, lossy, pattern, "approximate-matmul") == {"passed"}
    assert "failed" in verdicts(spec, wrong, pattern, "approximate-matmul")


def test_a_quantiser_of_activations_does_not_excuse_a_lost_tail(spec):
    def total(x, w):
        whole = x.shape[1] // 64 * 64
        return x[:, :whole] @ w[:, :whole].T if whole else x @ w.T

    pattern = "matmul/*/uint4/*-block32-float32/ragged"
    assert "failed" in verdicts(spec, kernel(symmetric(32, largest=100), total), pattern)


ONE_WRONG_WEIGHT = """
import numpy as np

def quantized_matmul(dtype, reals, values, scales, zero_points, block_size):
    if dtype != "uint4" or block_size != 32 or len(values) % 128 or values.shape[1] % 128:
        raise NotImplementedError
    codes = values.copy()
    codes[77, 93] ^= 1
    return reals @ ((codes - zero_points.repeat(32, 1)) * scales.repeat(32, 1)).astype("f").T
"""


def test_a_fault_in_whole_tiles_is_narrowed_to_its_weight(write, tmp_path):
    adapter = write("tiles.py", ONE_WRONG_WEIGHT)
    report = dtypeproof.check(str(adapter), pattern="matmul/exact/uint4/symmetric-zero-points")
    [finding] = report.findings
    assert " times weight [77, 93] (code " in finding.example.note
    done = subprocess.run([sys.executable, "-c", finding.reproduction], cwd=tmp_path)
    assert done.returncode == 0


WRONG_AT_ONE_SIZE = """
from dtype_reference.matmul import products

def ggml_matmul(dtype, reals, data):
    return products.ggml_matmul(dtype, reals, data) + (len(reals) == 7)
"""


def test_fuzzing_finds_a_size_that_no_grid_has(cli, write):
    adapter = write("sizes.py", WRONG_AT_ONE_SIZE)
    chosen = "--profile", "ggml", "-k", "matmul/sparse/ggml_q4_0"
    assert cli("check", adapter, *chosen).status == 0
    run = cli("fuzz", adapter, *chosen, "--seed", "1", "--seconds", "300")
    assert run.status == 1
    assert 'op = "ggml_matmul"' in run.output


def test_each_operation_works_over_the_protocol(cli, write):
    names = "quantized_matmul", "block_matmul", "ggml_matmul", "float_matmul"
    source = "import dtype_reference\n"
    source += "".join(f"{name} = lambda *a: dtype_reference.{name}(*a)\n" for name in names)
    cases = "uint4/groups", "mxfp4/two-blocks", "ggml_q4_0/two-by-two", "e4m3/row-scales"
    patterns = [f"-kmatmul/sparse/{case}" for case in cases]
    command = program.command(write("own.py", source))
    run = cli("check", "--command", command, *patterns, report=True)
    passed = {result["op"] for result in run.report["results"] if result["verdict"] == "passed"}
    assert (run.status, passed) == (0, set(names))


def test_exact_answers_are_exported(cli, tmp_path):
    assert cli("export", "-k", "matmul/*/int4/", "--json", "vectors.json").status == 0
    text = (tmp_path / "vectors.json").read_text()
    assert "matmul/exact/int4/both-signs" in text
    assert "matmul/bound/" not in text


def test_the_manuals_comparison_with_tolerances_is_current():
    assert table() in (ROOT / "docs/matmul.md").read_text("utf-8")
