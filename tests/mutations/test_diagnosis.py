"""Faulty adapters that share no code with the catalogue get the right diagnosis, or none."""

import re

import ml_dtypes
import numpy as np
import pytest

from dtype_mutations.diagnosis import diagnose
from dtype_reference.dtypes import DTYPES
from in_process import run

BFLOAT16 = "cast/*/bfloat16/from-float32"


def to_bfloat16(function):
    def cast(source, target, codes):
        is_nan = codes & 0x7FFFFFFF > 0x7F800000
        return np.where(is_nan, 0x7FC0, function(codes.astype(np.int64))).astype(np.uint16)

    return {"cast": cast}


def nearest_even(bits):
    return bits + 0x7FFF + (bits >> 16 & 1) >> 16


def by_way_of_float32(source, target, codes):
    with np.errstate(all="ignore"):
        return codes.view(np.float64).astype(np.float32).astype(ml_dtypes.bfloat16)


def most_significant_first(dtype, values):
    width = DTYPES[dtype].bits
    bits = "".join(f"{value % 2**width:0{width}b}" for value in values.tolist())
    return bytes(int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8))


def unsigned_fields(dtype, data, count):
    stream, width = int.from_bytes(data, "little"), DTYPES[dtype].bits
    return np.array([stream >> index * width & 2**width - 1 for index in range(count)], np.int64)


def roundf_quantize(dtype, reals, scale, zero_point):
    with np.errstate(over="ignore"):
        steps = (reals / scale).astype(np.float64)
    return np.clip(np.sign(steps) * np.floor(abs(steps) + 0.5) + zero_point, -128, 127).astype(int)


def diagnoses(spec, pattern, functions, profile="standard"):
    return [d.text for d in diagnose(spec, run(pattern, profile, **functions)[0], seconds=600)]


def named_faults(text):
    return re.findall(r'"(.+?)"', text)


@pytest.mark.parametrize(
    ("pattern", "functions", "fault"),
    [
        (BFLOAT16, to_bfloat16(lambda bits: bits >> 16), "truncates instead of rounding"),
        (BFLOAT16, to_bfloat16(lambda bits: bits + 0x8000 >> 16), "rounds ties away from zero"),
        (BFLOAT16, to_bfloat16(lambda bits: bits + 0x7FFF >> 16), "rounds ties toward zero"),
        (
            "cast/*/bfloat16/from-float64",
            {"cast": by_way_of_float32},
            "rounds twice, by way of float32",
        ),
        (
            "cast/from-bool/int32",
            {"cast": lambda source, target, codes: -codes.astype(np.int32)},
            "sign-extends true to -1",
        ),
        (
            "size/sym3/counts",
            {"nbytes": lambda dtype, count: count * 3 >> 3},
            "rounds the byte count down",
        ),
        (
            "pack/sym3/lengths",
            {"pack": most_significant_first},
            "packs the most significant bit first",
        ),
        (
            "unpack/sym3/lengths",
            {"unpack": unsigned_fields},
            "does not sign-extend what it unpacks",
        ),
    ],
)
def test_the_right_fault_and_no_other_is_named(spec, pattern, functions, fault):
    (text,) = diagnoses(spec, pattern, functions)
    assert named_faults(text) == [fault]
    assert "Usual fix: " in text


def test_quantisation_with_roundf(spec):
    (text,) = diagnoses(spec, "quant*/int8/", {"quantize": roundf_quantize}, "onnx")
    assert named_faults(text) == ["rounds quantisation ties away from zero"]
    assert "Public bug: https://github.com/sonos/tract/pull/2850" in text


def test_faults_that_the_answers_cannot_tell_apart_are_all_named(spec):
    flushing = to_bfloat16(lambda b: nearest_even(np.where(b & 0x7F800000, b, b & 0x80000000)))
    (text,) = diagnoses(spec, BFLOAT16, flushing)
    assert "reads subnormal inputs as zero" in named_faults(text)
    assert all("subnormal" in fault for fault in named_faults(text))


@pytest.mark.parametrize(
    ("pattern", "functions", "whereabouts"),
    [
        (
            BFLOAT16,
            to_bfloat16(lambda b: np.where(b >> 23 == 127, b >> 16, nearest_even(b))),
            "positive, of magnitude from 1.00390637 to 1.99999988",
        ),
        (
            BFLOAT16,
            to_bfloat16(lambda b: np.where(b == 0x3F808000, 0x3F81, nearest_even(b))),
            "they are ties",
        ),
        (
            "size/sym3/counts",
            {"nbytes": lambda dtype, count: (count * 3 + 7 * (count < 100)) // 8},
            "count is from 100 to 1027",
        ),
    ],
)
def test_a_fault_that_is_only_like_a_known_one_is_described(spec, pattern, functions, whereabouts):
    (text,) = diagnoses(spec, pattern, functions)
    assert text.startswith("No known fault")
    assert whereabouts in text


def test_a_right_adapter_has_no_diagnosis(spec):
    assert diagnoses(spec, BFLOAT16, to_bfloat16(nearest_even)) == []
