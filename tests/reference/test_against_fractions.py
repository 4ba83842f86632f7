"""The reference agrees with the slow oracle."""

import math
import struct
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtype_reference import cast, decode
from slow_oracle import (
    LAYOUTS,
    NAN,
    Number,
    code_count,
    finite_count,
    ladder,
    to_float,
    to_integer,
    value,
)

NARROW = [name for name in LAYOUTS if code_count(name) <= 2**16]
SIGNED = [name for name in LAYOUTS if name != "float8_e8m0fnu"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (2, 4, 8, 16, 32, 64)]
ROUNDINGS = ["nearest-even", "nearest-away", "toward-zero", "up", "down"]
OVERFLOW = {False: "nonsaturate", True: "saturate"}

value = cache(value)


def assert_agrees(source, target, codes, rounding="nearest-even", saturate=False, flush=False):
    got = cast(
        source,
        target,
        codes,
        rounding=rounding,
        overflow=OVERFLOW[saturate],
        subnormals="flush-results" if flush else "keep",
    )
    for code, result in zip(codes, got.tolist(), strict=True):
        number = value(source, code)
        if number == NAN and LAYOUTS[target].specials == "none":
            continue  # the formats leave it open
        expected = to_float(number, target, rounding, saturate, flush)
        assert value(target, result) == expected, f"{source} {code:#x} gave {result:#x}"


def as_double(fraction):
    return struct.unpack("<Q", struct.pack("<d", float(fraction)))[0]


def around(points, signed=True):
    """Each number as a float64, with the float64 on either side."""
    codes = [
        as_double(point) + side for point in points for side in (-1, 0, 1) if point or not side
    ]
    return codes + [code | 1 << 63 for code in codes if signed]


@pytest.mark.parametrize("name", NARROW)
def test_every_code_has_the_oracles_value(name):
    doubles = decode(name, np.arange(code_count(name))).tolist()
    for code, double in enumerate(doubles):
        magnitude = abs(double) if not math.isfinite(double) else abs(Fraction(double))
        seen = NAN if math.isnan(double) else Number(math.copysign(1, double) < 0, magnitude)
        assert seen == value(name, code)


@pytest.mark.parametrize("target", [name for name in NARROW if code_count(name) <= 256])
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("saturate", [False, True])
def test_both_sides_of_every_boundary_of_a_small_format(target, rounding, saturate):
    rungs = [ladder(target, index) for index in range(finite_count(target) + 2)]
    points = rungs[1:] + [(low + high) / 2 for low, high in pairwise(rungs)]
    codes = around(points, signed=target in SIGNED)
    assert_agrees("float64", target, codes, rounding, saturate)


@pytest.mark.parametrize("target", ["float16", "bfloat16"])
@pytest.mark.parametrize("rounding", ["nearest-even", "up"])
def test_both_sides_of_every_boundary_of_a_16_bit_format(target, rounding):
    """The nearest modes turn at the midpoints, and the directed ones at the values."""
    indices = range(finite_count(target))
    points = [ladder(target, index + 1) for index in indices]
    if rounding == "nearest-even":
        points = [(ladder(target, index) + points[index]) / 2 for index in indices]
    assert_agrees("float64", target, around(points), rounding)


@pytest.mark.parametrize("source", [name for name in NARROW if code_count(name) <= 256])
def test_every_code_of_a_small_format_to_every_other(source):
    for target in SIGNED:
        assert_agrees(source, target, list(range(code_count(source))))


def codes_of(name):
    """Codes with long runs of zeros and ones, where the ties and the carries are."""
    bits = code_count(name).bit_length() - 1 if name in LAYOUTS else int(name.lstrip("uint"))
    terms = st.lists(st.tuples(st.sampled_from([1, -1]), st.integers(0, bits - 1)), max_size=12)
    sparse = terms.map(lambda terms: sum(sign << bit for sign, bit in terms) % 2**bits)
    return st.lists(sparse | st.integers(0, 2**bits - 1), min_size=8, max_size=24)


@pytest.mark.parametrize("source", ["float64", "float32", "bfloat16", "int64", "uint64", "int32"])
@given(st.data(), st.sampled_from(SIGNED), st.sampled_from(ROUNDINGS), st.booleans(), st.booleans())
def test_a_wide_source_is_rounded_once(source, data, target, rounding, saturate, flush):
    assert_agrees(source, target, data.draw(codes_of(source)), rounding, saturate, flush)


@pytest.mark.parametrize("source", ["float64", "float16", "float8_e5m2", "int64", "uint64"])
@given(st.data(), st.sampled_from(INTEGERS), st.sampled_from(ROUNDINGS), st.booleans())
def test_casts_to_integers(source, data, target, rounding, saturate):
    numbers = {code: value(source, code) for code in data.draw(codes_of(source))}
    finite = {code: n for code, n in numbers.items() if n != NAN and n.magnitude != math.inf}
    got = cast(source, target, list(finite), rounding=rounding, overflow=OVERFLOW[saturate])
    assert got.tolist() == [to_integer(n, target, rounding, saturate) for n in finite.values()]
