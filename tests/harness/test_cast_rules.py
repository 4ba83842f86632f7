"""Each cast rule asks what its source asks: a right cast passes, and a wrong one fails."""

import numpy as np
import pytest

import dtype_reference as ref
from dtype_spec.dtypes import GROUPS
from in_process import run, verdicts
from in_process_cli import invoke


def casting(**options):
    return lambda source, target, codes: ref.cast(source, target, codes, **options)


def truncating_as_tosa_does(source, target, codes):
    """The mantissa is cut first, and what is then past the range overflows."""
    a_step_past = {"float16": 2**16, "float8_e5m2": 2**16, "float8_e4m3fn": 480}[target]
    overflows = np.abs(ref.decode(source, codes)) >= a_step_past
    cut = ref.cast(source, target, codes, rounding="toward-zero")
    return np.where(overflows, ref.cast(source, target, codes), cut)


@pytest.mark.parametrize("target", ["float16", "float8_e5m2", "float8_e4m3fn"])
@pytest.mark.parametrize(
    "options", [{"overflow": "saturate-finite"}, {"rounding": "toward-zero"}], ids=str
)
def test_tosa_fails_a_cast_that_clamps_finite_numbers(target, options):
    pattern = f"tosa/overflow/{target}/from-float32"
    assert verdicts(pattern, "tosa", cast=casting(**options)) == {"failed"}


def test_tosa_fails_an_integer_that_is_clamped_to_float16():
    clamping = casting(overflow="saturate")
    assert verdicts("tosa/overflow/float16/from-int32", "tosa", cast=clamping) == {"failed"}


@pytest.mark.parametrize("target", ["float16", "float8_e5m2", "float8_e4m3fn"])
@pytest.mark.parametrize(
    "cast", [casting(), casting(rounding="nearest-away"), truncating_as_tosa_does]
)
def test_tosa_passes_each_rounding_that_overflows(target, cast):
    assert verdicts(f"tosa/*/{target}/*from-float32", "tosa", cast=cast) == {"passed"}


@pytest.mark.parametrize(("source", "target"), [("float32", "float16"), ("float16", "float8_e5m2")])
def test_tosa_passes_a_cast_that_both_truncates_and_flushes(source, target):
    subnormals = "flush" if target == "float16" else "flush-inputs"
    cast = casting(rounding="toward-zero", subnormals=subnormals)
    assert verdicts(f"tosa/float-to-float/{target}/from-{source}", "tosa", cast=cast) == {"passed"}


def test_tosa_lets_no_cast_to_bool_flush():
    pattern = "cast/to-bool/bool/from-float32"
    assert verdicts(pattern, "tosa", cast=casting()) == {"passed"}
    assert verdicts(pattern, "tosa", cast=casting(subnormals="flush")) == {"failed"}


def test_tosa_has_the_casts_between_bool_and_int64():
    def by_the_low_bit(source, target, codes):
        low_bit = (codes & 1).astype(np.int64)
        return low_bit.astype(np.uint8) if target == "bool" else (-low_bit).view(np.uint64)

    for pattern in "cast/to-bool/bool/from-int64", "cast/from-bool/int64/from-bool":
        assert verdicts(pattern, "tosa", cast=casting()) == {"passed"}
        assert verdicts(pattern, "tosa", cast=by_the_low_bit) == {"failed"}


@pytest.mark.parametrize(
    ("overflow", "words"),
    [("saturate", "overflow: saturates"), ("saturate-finite", "overflow: does not saturate")],
)
def test_onnx_19_passes_the_table_and_the_vectors(overflow, words):
    outcomes, _ = run("onnx-19/fnuz", "onnx-19", cast=casting(overflow=overflow))
    results = [outcome.result for outcome in outcomes]
    assert {r.verdict for r in results if r.rule == "onnx-19/fnuz-infinity"} == {"passed"}
    assert [r.detail for r in results if r.rule == "onnx-19/fnuz-choice"] == [words]


def test_onnx_19_fails_any_other_answer_for_infinity():
    def losing_the_sign(source, target, codes):
        return ref.cast(source, target, codes, overflow="saturate") & 0x7F

    pattern = "onnx-19/fnuz-infinity/*/from-float32"
    assert verdicts(pattern, "onnx-19", cast=losing_the_sign) == {"failed"}


def test_onnx_leaves_a_nan_in_fp4_open_and_strict_does_not():
    def as_the_vectors_have_it(source, target, codes):
        is_nan = np.isnan(ref.decode(source, codes))
        return np.where(is_nan, np.uint8(0x8), ref.cast(source, target, codes))

    assert verdicts("onnx/nan-to-fp4", "onnx", cast=as_the_vectors_have_it) == {"unspecified"}
    assert verdicts("to-float/nan-to-fp4", "strict", cast=as_the_vectors_have_it) == {"failed"}


@pytest.mark.parametrize(
    ("pair", "subnormals", "verdict"),
    [
        ("bfloat16/from-float32", "flush-inputs", "passed"),
        ("bfloat16/from-float64", "flush-results", "passed"),
        ("float64/from-bfloat16", "flush-inputs", "passed"),
        ("bfloat16/from-float16", "flush-inputs", "failed"),
        ("float16/from-bfloat16", "flush-results", "failed"),
        ("float16/from-float32", "flush-results", "failed"),
        ("float32/from-float64", "flush-results", "failed"),
    ],
)
def test_onnx_lets_only_bfloat16_flush(pair, subnormals, verdict):
    flushing = casting(subnormals=subnormals)
    assert verdicts(f"onnx/wide-float/{pair}", "onnx", cast=flushing) == {verdict}


def test_onnx_lets_a_vector_loop_flush_bfloat16_while_its_tail_does_not():
    def cast(source, target, codes):
        results = ref.cast(source, target, codes, subnormals="flush-inputs")
        tail = slice(len(codes) // 16 * 16, None)
        results[tail] = ref.cast(source, target, codes[tail])
        return results

    assert verdicts("onnx/wide-float/bfloat16/from-float32", "onnx", cast=cast) == {"passed"}


def test_only_strict_judges_what_saturates_under_the_range_of_e8m0():
    def nan_under_the_range(source, target, codes, overflow):
        is_under = ref.decode(source, codes) < 2.0**-127
        results = ref.cast(source, target, codes, overflow=overflow)
        return np.where(is_under, np.uint8(0xFF), results)

    def never_saturating(source, target, codes, overflow):
        return ref.cast(source, target, codes)

    pattern = "cast/saturate/float8_e8m0fnu"
    assert verdicts(pattern, cast=nan_under_the_range) == {"passed"}
    assert "failed" in verdicts(pattern, "strict", cast=nan_under_the_range)
    assert verdicts(f"{pattern}/from-float32", cast=never_saturating) == {"failed"}


@pytest.mark.parametrize("dtype", ["float8_e5m2", "float8_e4m3", "float8_e3m4"])
def test_a_saturating_library_may_leave_out_a_cast_to_the_same_type(dtype):
    def leaving_it_out(source, target, codes):
        return codes if source == target else ref.cast(source, target, codes, overflow="saturate")

    def saturating_only_there(source, target, codes):
        overflow = "saturate" if source == target else "nonsaturate"
        return ref.cast(source, target, codes, overflow=overflow)

    def verdict(cast):
        check_id = f"cast/overflow/{dtype}/from-{dtype}"
        outcomes, _ = run(check_id, cast=cast)
        return next(o.result.verdict for o in outcomes if o.result.id == check_id)

    assert verdict(leaving_it_out) == "passed"
    assert verdict(casting(overflow="saturate")) == "passed"
    assert verdict(saturating_only_there) == "failed"


def test_the_limits_of_every_float_are_asked():
    outcomes, _ = run("limits/finite", finite_limits=lambda dtype: (0x2F, 0x1F))
    failed = {o.result.dtypes[0] for o in outcomes if o.result.verdict == "failed"}
    assert failed == set(GROUPS["floats"])


def test_mshadow_asks_for_the_limits_of_bfloat16_alone():
    assert verdicts("limits", "mshadow", finite_limits=lambda dtype: (0xFF7F, 0x7F7F)) == {"passed"}


@pytest.mark.parametrize(
    ("profile", "source", "target", "options", "status"),
    [
        ("tosa", "bfloat16", "float8_e5m2", {"rounding": "nearest-away"}, 0),
        ("tosa", "bfloat16", "float8_e5m2", {"overflow": "saturate-finite"}, 1),
        ("tosa", "bfloat16", "float8_e5m2", {"rounding": "toward-zero"}, 1),
        ("onnx", "bfloat16", "float32", {"subnormals": "flush-inputs"}, 0),
        ("onnx", "float16", "float32", {"subnormals": "flush-inputs"}, 1),
        ("onnx-19", "float16", "float8_e4m3fnuz", {"overflow": "saturate"}, 0),
        ("onnx-19", "float16", "float8_e4m3fnuz", {"overflow": "nonsaturate"}, 1),
    ],
    ids=str,
)
def test_a_sweep_judges_as_check_does(write, profile, source, target, options, status):
    adapter = write(
        "adapter.py",
        f"""
        import dtype_reference

        def cast(source, target, codes):
            return dtype_reference.cast(source, target, codes, **{options})
        """,
    )
    pair = "--from", source, "--to", target
    done = invoke("sweep", str(adapter), "--profile", profile, *pair, "--jobs", "1")
    assert done.exit_code == status, done.output
