"""What the baselines say. `tools/peers.py` has just held each library to its own."""

import pytest
from tools.peers import BASELINES, peers

from dtype_conformance.judging.baseline import read_baseline


def baseline(name):
    return read_baseline(BASELINES / f"{name}.toml")


def test_each_baseline_is_used_and_each_failure_has_a_reason():
    names = {peer.baseline for peer in peers("python")}
    assert {path.stem for path in BASELINES.iterdir()} == names
    assert [
        name for name in names if not all(k.reason for k in baseline(name).known.values())
    ] == []


@pytest.mark.parametrize(
    ("check", "old", "new"),
    [
        ("cast/from-bool/int32/true", "mlir-19", "mlir-22"),
        ("cast/to-bool/bool/even-integers", "mlir-19", "mlir-22"),
        ("cast/nearest-even/bfloat16/float64-once", "ml_dtypes-0.5.3", "ml_dtypes"),
    ],
)
def test_a_fault_that_was_mended_fails_only_before(check, old, new):
    assert check in baseline(old).known
    assert check in baseline(new).passing


@pytest.mark.parametrize("name", ["torch", "jax", "ml_dtypes"])
def test_what_is_permitted_passes(name):
    """Each has its own fp8 overflow and its own NaN bits."""
    permitted = {
        f"cast/{rule}/{target}/from-float32"
        for rule in ("nearest-even", "overflow", "nan")
        for target in ("bfloat16", "float8_e4m3fn", "float8_e5m2")
    }
    assert permitted <= baseline(name).passing


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["torch", "-k", "bfloat16/from-float64"], "rounds twice, by way of float32"),
        (["mlir-tosa", "-k", "cast/from-bool/int32"], "sign-extends true to -1"),
    ],
)
def test_a_real_fault_is_diagnosed(cli, monkeypatch, arguments, fault):
    monkeypatch.setenv("MLIR_OPT", "mlir-opt-19")
    run = cli("check", *arguments, report=True)
    assert [finding["title"] for finding in run.report["findings"]] == [f"It {fault}"]
