"""What a standard permits passes, and what it does not is caught."""

import numpy as np
import pytest

import dtype_reference as ref
from in_process import run, verdicts

E4M3 = "float8_e4m3fn/from-float32"


def casting(**options):
    return lambda source, target, codes: ref.cast(source, target, codes, **options)


@pytest.mark.parametrize(
    ("overflow", "words"), [("saturate", "saturates"), ("nonsaturate", "does not saturate")]
)
def test_either_fp8_overflow_passes_and_is_named(overflow, words):
    outcomes, found = run(f"cast/overflow/{E4M3}", cast=casting(overflow=overflow))
    assert [outcome.result.verdict for outcome in outcomes] == ["passed"]
    assert found == {"float8_e4m3fn overflow": words}


def test_one_format_must_keep_to_one_overflow():
    def cast(source, target, codes):
        overflow = "saturate" if source == "float32" else "nonsaturate"
        return ref.cast(source, target, codes, overflow=overflow)

    assert verdicts("cast/overflow/float8_e4m3fn/from-float64", cast=cast) == {"failed"}


def test_a_profile_can_settle_what_standard_permits():
    assert verdicts(f"onnx/saturate/{E4M3}", "onnx", cast=casting()) == {"failed"}
    assert verdicts("tosa/overflow/float8_e4m3fn", "tosa", cast=casting()) == {"passed"}
    saturating = casting(overflow="saturate")
    assert "failed" in verdicts("tosa/overflow/float8_e4m3fn", "tosa", cast=saturating)


@pytest.mark.parametrize("options", [{"rounding": "toward-zero"}, {"subnormals": "flush"}])
def test_tosa_permits_what_standard_does_not(options):
    pattern = "float-to-float/bfloat16/from-float32"
    assert verdicts(pattern, "tosa", cast=casting(**options)) == {"passed"}
    assert "failed" in verdicts("cast/*/bfloat16/from-float32", cast=casting(**options))


def test_tosa_does_not_permit_rounding_up():
    assert verdicts("float-to-float/bfloat16/", "tosa", cast=casting(rounding="up")) >= {"failed"}


def test_onnx_permits_truncating_but_not_clamping():
    def truncating(source, target, codes):
        return (codes >> 16).astype(np.uint16)

    clamping = casting(rounding="toward-zero")
    assert verdicts("wide-float/bfloat16/from-float32", "onnx", cast=truncating) == {"passed"}
    assert verdicts("wide-float/float32/from-float64", "onnx", cast=clamping) == {"passed"}
    assert verdicts("float32/out-of-range-from-float64", "onnx", cast=clamping) == {"failed"}


def test_only_onnx_lets_a_widened_fp8_zero_lose_its_sign():
    def cast(source, target, codes):
        negative_zero = (codes == 0x80) & (source == "float8_e4m3fn")
        return ref.cast(source, target, np.where(negative_zero, 0, codes))

    pattern = "cast/*/float32/from-float8_e4m3fn"
    assert verdicts(pattern, "onnx", cast=cast) == {"passed", "unspecified"}
    assert "failed" in verdicts(pattern, cast=cast)


def test_any_nan_will_do():
    def cast(source, target, codes):
        return ref.cast(source, target, codes) | np.uint16(0x803F)

    assert verdicts("cast/nan/bfloat16/from-float32", cast=cast) == {"passed"}


def test_an_option_that_is_not_named_is_not_asked_for():
    assert verdicts("cast/up/bfloat16/from-float32", cast=casting()) == {"unsupported"}


def test_what_is_left_open_is_observed_and_named():
    pattern = "cast/fraction-to-integer/int32/from-float32"
    (outcome,), _ = run(pattern, cast=casting(rounding="toward-zero"))
    assert (outcome.result.verdict, outcome.result.detail) == (
        "unspecified",
        "rounding: toward zero",
    )


def test_padding_is_judged_only_where_a_profile_says_so():
    def pack(dtype, values):
        data = bytearray(ref.pack(dtype, values))
        if len(values) * ref.element_bits(dtype) % 8:
            data[-1] |= 0x80
        return data

    assert verdicts("pack/bool1/lengths", pack=pack) >= {"passed"}
    assert verdicts("padding/bool1", "odt", pack=pack) == {"failed"}
    assert verdicts("padding/bool1", "arrow", pack=pack) == {"unspecified"}


def test_a_huge_size_may_be_refused_but_may_not_wrap():
    def refusing(dtype, count):
        raise ValueError("too large")

    def wrapping(dtype, count):
        return (count + 7) % 2**32 // 8

    assert verdicts("size/bool1/huge-counts", nbytes=refusing) == {"passed"}
    assert verdicts("size/bool1/huge-counts", nbytes=wrapping) == {"failed"}
    assert verdicts("size/bool1/n3", nbytes=refusing) == {"failed"}


def test_a_check_that_is_answered_in_part_does_not_pass():
    def nbytes(dtype, count):
        if count > 100:
            raise NotImplementedError
        return ref.nbytes(dtype, count)

    assert verdicts("size/bool1/counts", nbytes=nbytes) == {"unsupported"}


def test_a_fault_in_a_scalar_tail_is_found_and_placed():
    def cast(source, target, codes):
        results = ref.cast(source, target, codes)
        if len(codes) < 64:
            results[len(codes) // 8 * 8 :] = codes[len(codes) // 8 * 8 :] >> 16
        return results

    (outcome,), _ = run("cast/nearest-even/bfloat16/from-float32", cast=cast)
    assert outcome.result.verdict == "failed"
    assert "the same input is right at other positions" in outcome.result.example.note
