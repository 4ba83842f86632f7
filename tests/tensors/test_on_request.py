"""An adapter of release 0.2.0 meets a later layout, or a tensor of fp6, only if its user asks."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from dtype_conformance.planning.checks import select_checks
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_reference.layouts.known import LATER_LAYOUTS
from dtype_spec.loader import load_spec

OPERATIONS = [
    *("pack_layout", "unpack_layout", "gptq_dequantize"),
    *("quantize_tensor", "dequantize_tensor"),
]
FP6 = {"float6_e2m3fn", "float6_e3m2fn"}
OWN_MARLIN = """
version = 1
[layout.marlin]
bits = 4
order = ["row/2", "column", "row%2"]
"""
OWN_GRID = """
version = 1
[grid."mine/{layout}"]
rule = "layout/pack"
op = "pack_layout"
family = "whole"
over.layout = %s
"""


def later_names(spec, profile="standard", listed=()):
    """Those that any call of a layout or of a tensor would give to the adapter."""
    asked = spec.profiles[profile].with_requests(listed, spec.rules)
    names = set()
    for check in select_checks(spec, asked, OPERATIONS):
        calls = [check.point.args] if check.point else [s.call.args for s in check.steps()]
        names |= {args.get("layout") or args.get("dtype") for args in calls}
    assert "int8" in names or profile not in ("standard", "onnx")
    return names & (LATER_LAYOUTS.keys() | FP6)


def test_no_profile_of_the_release_has_a_later_name(spec):
    for profile in "standard", "onnx", "onnx-19", "strict", "bitsandbytes":
        assert later_names(spec, profile) == set()
    assert later_names(spec, listed=["ggml_q8_0", "int8"]) == set()


def test_a_profile_or_a_list_asks_for_them(spec):
    assert later_names(spec, "layouts-all") == LATER_LAYOUTS.keys()
    assert later_names(spec, "onnx-28") == FP6
    listed = {"marlin", "gptq_3bit_zeros", "float6_e3m2fn"}
    assert later_names(spec, listed=sorted(listed)) == listed


@pytest.mark.parametrize(("over", "asked"), [('["@layouts"]', set()), ('["marlin"]', {"marlin"})])
def test_a_users_grid_has_a_later_layout_only_by_name(write, over, asked):
    assert later_names(load_spec([write("own.toml", OWN_GRID % over)])) == asked


def test_a_user_keeps_a_name_that_a_later_layout_took(write):
    def pack_layout(layout, values):
        if layout != "marlin":
            raise NotImplementedError
        return (values[::2] | values[1::2] << 4).astype(np.uint8).tobytes()

    adapter = SimpleNamespace(pack_layout=pack_layout, DTYPES=["marlin"])
    spec = [write("own.toml", OWN_MARLIN)]
    report = dtypeproof.check(adapter, pattern="pack/marlin/", spec=spec)
    assert (report.ok, report.summary["passed"]) == (True, 5)


def test_a_function_that_does_not_name_the_scales_dtype_is_not_asked_about_it():
    def dequantize_tensor(dtype, values, scales, zero_points, axis, block_size):
        raise KeyError(dtype)

    adapter = SimpleNamespace(dequantize_tensor=dequantize_tensor)
    report = dtypeproof.check(adapter, pattern="quant/e8m0")
    assert {result.verdict for result in report.results} == {"unsupported"}


def test_a_wrong_layer_of_three_bits_is_cut_down_to_a_small_one(spec):
    def gptq_dequantize(layout, data, zero_data, scales, g_idx):
        return reference.gptq_dequantize(layout, data, zero_data, scales, g_idx) + np.float32(1)

    adapter = SimpleNamespace(gptq_dequantize=gptq_dequantize, DTYPES=["gptq_3bit_zeros"])
    [finding] = Session(InProcess(adapter), spec).report("3bit_zeros/groups-of-128/ragged").findings
    assert "(1, 32)" in finding.example.input
