"""Faulty adapters that share no code with the catalogue get the right name, or none."""

from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import dtypeproof
from dtype_conformance.adapters import numpy as numpy_adapter
from dtype_mutations import catalogue
from dtype_reference.dtypes import limits, lookup_any

BFLOAT16 = "cast/*/bfloat16/from-float32"


def require(is_supported):
    if not is_supported:
        raise NotImplementedError


def to_bfloat16(function):
    def cast(source, target, codes):
        require((source, target) == ("float32", "bfloat16"))
        is_nan = codes & 0x7FFFFFFF > 0x7F800000
        return np.where(is_nan, 0x7FC0, function(codes.astype(np.int64))).astype(np.uint16)

    return {"cast": cast}


def nearest_even(bits):
    return bits + 0x7FFF + (bits >> 16 & 1) >> 16


def by_way_of_float32(source, target, codes):
    require((source, target) == ("float64", "bfloat16"))
    with np.errstate(all="ignore"):
        return codes.view(np.float64).astype(np.float32).astype(ml_dtypes.bfloat16)


def most_significant_first(dtype, values):
    require(dtype == "sym3")
    width = lookup_any(dtype).bits
    bits = "".join(f"{value % 2**width:0{width}b}" for value in values.tolist())
    return bytes(int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8))


def unsigned_fields(dtype, data, count):
    require(dtype == "sym3")
    stream, width = int.from_bytes(data, "little"), lookup_any(dtype).bits
    return np.array([stream >> index * width & 2**width - 1 for index in range(count)], np.int64)


def roundf_quantize(dtype, reals, scale, zero_point):
    require(dtype == "int8")
    with np.errstate(over="ignore"):
        steps = (reals / scale).astype(np.float64)
    return np.clip(np.sign(steps) * np.floor(abs(steps) + 0.5) + zero_point, -128, 127).astype(int)


def sized(function):
    def nbytes(dtype, count):
        require(dtype == "sym3")
        return function(count)

    return {"nbytes": nbytes}


def true_is_minus_one(source, target, codes):
    require((source, target) == ("bool", "int32"))
    return -(codes != 0).astype(np.int32)


def flushed(bits):
    return np.where(bits & 0x7F800000, bits, bits & 0x80000000)


def findings(pattern, functions, profile=None):
    report = dtypeproof.check(SimpleNamespace(**functions), profile, pattern)
    assert len(report.notes) == 1, report.notes  # that it ran in this process
    return report.findings


@pytest.mark.parametrize(
    ("pattern", "functions", "title", "severity"),
    [
        (BFLOAT16, to_bfloat16(lambda b: b >> 16), "truncates instead of rounding", "rounding"),
        (
            BFLOAT16,
            to_bfloat16(lambda b: b + 0x8000 >> 16),
            "rounds ties away from zero",
            "rounding",
        ),
        (BFLOAT16, to_bfloat16(lambda b: b + 0x7FFF >> 16), "rounds ties toward zero", "rounding"),
        (
            "bfloat16/from-float64",
            {"cast": by_way_of_float32},
            "rounds twice, by way of float32",
            "rounding",
        ),
        ("cast/from-bool/int32", {"cast": true_is_minus_one}, "sign-extends true to -1", "wrong"),
        ("size/sym3/counts", sized(lambda n: n * 3 >> 3), "rounds the byte count down", "wrong"),
        (
            "pack/sym3/lengths",
            {"pack": most_significant_first},
            "packs the most significant bit first",
            "wrong",
        ),
        (
            "unpack/sym3/lengths",
            {"unpack": unsigned_fields},
            "does not sign-extend what it unpacks",
            "wrong",
        ),
    ],
)
def test_one_fault_is_one_finding_with_its_name(pattern, functions, title, severity):
    [finding] = findings(pattern, functions)
    assert (finding.title, finding.severity) == (f"It {title}", severity)
    assert finding.fault
    assert finding.fix


def test_quantisation_with_roundf():
    [finding] = findings("quant*/int8/", {"quantize": roundf_quantize}, "onnx")
    assert finding.title == "It rounds quantisation ties away from zero"
    assert finding.public_bug == "https://github.com/sonos/tract/pull/2850"
    assert (finding.severity, finding.steps) == ("rounding", 1)


def test_two_faults_in_one_cast_are_both_told_and_the_flush_needs_extreme_numbers():
    found = findings(BFLOAT16, to_bfloat16(lambda bits: flushed(bits) + 0x8000 >> 16))
    assert [finding.severity for finding in found] == ["rounding", "wrong"]
    assert found[0].fault == "rounding/ties-away"
    assert "subnormal" in found[1].title
    assert found[1].needs_extremes


@pytest.mark.parametrize("function", [lambda b: b >> 16, lambda b: nearest_even(flushed(b))])
def test_a_narrower_run_names_the_same_fault_or_none(function):
    [whole] = findings("/bfloat16/", to_bfloat16(function))
    assert whole.fault
    for check in whole.checks[::2]:
        assert {finding.fault for finding in findings(check, to_bfloat16(function))} <= {
            whole.fault,
            None,
        }


@pytest.mark.parametrize(
    ("pattern", "functions"),
    [
        (
            BFLOAT16,
            {
                "cast": lambda source, target, codes: (
                    require(target == "bfloat16") or np.zeros(codes.size, np.uint16)
                )
            },
        ),
        ("size/sym3", sized(lambda count: 0)),
        ("size/sym3/n10", sized(lambda count: 3)),
    ],
)
def test_a_constant_gets_no_name(pattern, functions):
    assert {finding.fault for finding in findings(pattern, functions)} == {None}


@pytest.mark.parametrize(
    ("pattern", "functions", "seen"),
    [
        (
            BFLOAT16,
            to_bfloat16(lambda b: np.where(b >> 23 == 127, b >> 16, nearest_even(b))),
            ["positive, of magnitude from 1.0039", "one step too low", "pass"],
        ),
        (
            BFLOAT16,
            to_bfloat16(lambda b: np.where(b == 0x3F808000, 0x3F81, nearest_even(b))),
            ["The wrong inputs are ties", "The nearest checked inputs to 1.00390625 that pass"],
        ),
        (
            "size/sym3/counts",
            sized(lambda count: (count * 3 + 7 * (not 100 <= count < 2000)) // 8),
            ["values that are 1 too low", "only when `count` is over 99 and under "],
        ),
    ],
)
def test_a_fault_that_is_only_like_a_known_one_is_described(pattern, functions, seen):
    [finding] = findings(pattern, functions)
    assert (finding.fault, finding.fix) == (None, "")
    said = f"{finding.title}. {finding.description}"
    assert [words for words in seen if words not in said] == [], said


@pytest.mark.parametrize("pattern", ["convert", "convert-empty"])
def test_a_function_that_refuses_everything_is_not_said_to_refuse_some_things(pattern):
    def convert_tensor(source, target, data, count, scale, zero_point):
        require((source, target) == ("float32", "sym4"))
        raise ValueError("no")

    found = findings(pattern, {"convert_tensor": convert_tensor}, "odt")
    assert {finding.fault for finding in found} == {None}


def test_a_patch_that_no_longer_applies_costs_only_its_own_name(monkeypatch):
    mutants = catalogue.load_catalogue()
    stale = catalogue.Patch("storage/sizes.py", "no such line", "")
    mutants["size/stale"] = catalogue.Mutant("is stale", [stale], "size/bool1/n3")
    monkeypatch.setattr("dtype_mutations.diagnosis.faults.load_catalogue", lambda: mutants)
    [finding] = findings("size/sym3/counts", sized(lambda count: count * 3 >> 3))
    assert finding.title == "It rounds the byte count down"


def test_a_cast_that_has_a_case_and_no_grid_is_diagnosed():
    def cast(source, target, codes):
        require((source, target) == ("float32", "sample_e3m3"))
        return np.zeros(codes.size, np.uint8)

    [finding] = findings("defined/float/bias", {"cast": cast}, "reference")
    assert finding.fault is None


def test_a_library_that_does_not_import_its_own_export_is_told_so():
    def from_dlpack(tensor):
        if getattr(tensor, "dtype", None) == np.int16:
            raise TypeError("no such dtype")
        return numpy_adapter.from_dlpack(tensor)

    def make_tensor(dtype, codes):
        return numpy_adapter.make_tensor(dtype, codes)

    functions = {"make_tensor": make_tensor, "from_dlpack": from_dlpack}
    [finding] = findings("dlpack/round-trip", functions)
    assert finding.title == "It refuses to import its own DLPack export for int16"


def test_a_right_adapter_has_no_finding():
    assert findings(BFLOAT16, to_bfloat16(nearest_even)) == []


def test_faults_that_all_saturate_alike_are_not_named_together():
    def requantized_matmul(left, right, a, b, a_zero_point, b_zero_points, *scaling):
        a_scale, b_scales, scale, zero_point = scaling
        sums = (a + a_zero_point) @ (b + b_zero_points[:, np.newaxis]).T
        steps = np.rint(sums * (float(a_scale) * b_scales.astype(float) / float(scale)))
        return (steps + zero_point).clip(*limits(lookup_any(left))).astype(np.int64)

    module = SimpleNamespace(requantized_matmul=requantized_matmul)
    report = dtypeproof.check(
        module, pattern="requantized-matmul/nearest/uint8/by-int8/activations"
    )
    assert {finding.fault for finding in report.findings} == {None}
