"""What an implementation of tensors, layouts or views is told."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from dtype_conformance.planning.checks import select_checks
from in_process_cli import invoke

OWN_LAYOUT = """
version = 1
[layout.pairs]
bits = 4
order = ["row/2", "column", "row%2"]
"""


def pack_pairs(layout, values):
    if layout != "pairs" or len(values) % 2:
        raise NotImplementedError
    return (values[::2] | values[1::2] << 4).astype(np.uint8).tobytes()


def check(pattern, spec=(), **functions):
    return dtypeproof.check(SimpleNamespace(**functions), pattern=pattern, spec=spec)


def test_a_declared_layout_is_checked_without_a_case_of_its_own(write):
    spec = [write("own.toml", OWN_LAYOUT)]
    assert check("layout/pack/pairs", spec, pack_layout=pack_pairs).ok
    swapped = check(
        "layout/pack/pairs",
        spec,
        pack_layout=lambda layout, values: pack_pairs(layout, values[::-1]),
    )
    assert swapped.summary["failed"] == len(swapped.results) == 5


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bits = 4", "bits = 33", "`bits`"),
        ('"row%2"', '"row%4"', "`order`"),
        ('"column", ', "", "`order`"),
        ("layout.pairs", "layout.gptq", "a built-in layout has this name"),
        ("bits = 4", "bits = 4\npadding = 16", "`padding`"),
    ],
)
def test_a_layout_that_cannot_be_right_is_refused(write, old, new, cause):
    done = invoke("check", "--spec", write("own.toml", OWN_LAYOUT.replace(old, new)))
    assert done.exit_code == 2
    assert cause in done.output


def test_bytes_that_are_right_for_another_layout_are_told_so():
    def pack_layout(layout, values):
        return reference.pack_layout("gptq", values)

    [finding] = check("layout/pack/awq/whole", pack_layout=pack_layout).findings
    assert "gptq" in finding.example.note


def test_a_cast_that_is_wrong_only_on_a_reversed_view_fails_only_there():
    def cast_view(source, target, memory, shape, strides, start):
        way = "toward-zero" if min(strides, default=0) < 0 else "nearest-even"
        return reference.cast_view(source, target, memory, shape, strides, start, rounding=way)

    report = check("view-rounding/bfloat16/*-float32", cast_view=cast_view)
    assert report.summary["passed"] >= 4
    assert [r.id for r in report.results if r.is_failure] == [
        "cast/view-rounding/bfloat16/reversed-float32",
        "cast/view-rounding/bfloat16/reversed-float32/aligned",
    ]


def test_a_grid_that_is_taken_to_have_inputs_has_some(spec):
    for profile in "strict", "onnx":
        for one in select_checks(spec, spec.profiles[profile]):
            if one.is_grid and "millions" not in one.id:
                assert next(iter(one.steps()), None), one.id


def test_the_rules_of_one_profile_are_listed():
    assert "odt/convert " in invoke("list", "rules", "--profile", "odt").stdout
    assert "odt/" not in invoke("list", "rules", "--profile", "onnx").stdout
    assert "swizzle_128x4" in invoke("list", "layouts").stdout
