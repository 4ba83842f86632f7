"""The reference, on formats that are drawn at random, beside the slow oracle and gfloat."""

from fractions import Fraction
from itertools import pairwise

import gfloat as library
import numpy as np
import pytest
from gfloat.formats import format_info_p3109
from hypothesis import assume, given
from hypothesis import strategies as st
from tools.mutmut_gate.definitions import CASES, effect_on

import slow_oracle as oracle
from dtype_conformance.adapters import gfloat
from dtype_reference import cast, decode, define_float, encode
from dtype_spec.arrays import CODES
from dtype_spec.loader import load_spec
from manual import ROOT

ROUNDINGS = st.sampled_from(["nearest-even", "nearest-away", "toward-zero", "up", "down"])


def layouts(exponent_bits, fraction_bits, bias):
    specials = st.sampled_from(["ieee", "fn", "fnuz", "none", "inf", "p3109", "p3109-finite"])
    lowest = st.sampled_from(["subnormal", "subnormal", "zeros", "normal"])
    return st.builds(
        oracle.Layout, exponent_bits, fraction_bits, bias, specials, st.booleans(), lowest
    )


SMALL = layouts(st.integers(1, 4), st.integers(0, 3), st.integers(-20, 40))
WIDE = layouts(st.integers(1, 9), st.integers(0, 24), st.integers(-1500, 1500))


def define(name, layout):
    exponent_bits, mantissa_bits, bias, specials, signed, lowest = layout
    try:
        define_float(
            name,
            exponent_bits=exponent_bits,
            mantissa_bits=mantissa_bits,
            bias=bias,
            specials=specials,
            signed=signed,
            subnormals=lowest == "subnormal",
            zero=lowest != "normal",
        )
    except ValueError:
        assume(False)


def is_settled(number, layout):
    """Whether the definition says what the number becomes."""
    if number == oracle.NAN:
        return layout.specials not in ("none", "inf")
    return (layout.signed or not number.negative) and number.magnitude >= oracle.ladder(layout, 0)


def boundaries(layout):
    """As float64: each value and each midpoint, with the float64 on either side."""
    rungs = [oracle.ladder(layout, index) for index in range(oracle.finite_count(layout) + 2)]
    points = np.array(
        [*rungs[1:], *((low + high) / Fraction(2) for low, high in pairwise(rungs))], float
    )
    numbers = np.concatenate(
        [np.nextafter(points, 0), points, np.nextafter(points, np.inf), [0, np.inf]]
    )
    codes = np.concatenate([numbers, -numbers]).view(np.uint64)
    return codes[[is_settled(oracle.value("float64", int(code)), layout) for code in codes]]


@given(SMALL, ROUNDINGS, st.booleans())
def test_every_code_and_boundary_is_the_oracles(layout, rounding, saturate):
    define("drawn", layout)
    every = range(oracle.code_count(layout))
    widened = cast("drawn", "float64", every).tolist()
    assert [oracle.value("float64", c) for c in widened] == [oracle.value(layout, c) for c in every]
    codes, overflow = boundaries(layout), "saturate" if saturate else "nonsaturate"
    got = cast("float64", "drawn", codes, rounding=rounding, overflow=overflow)
    for code, result in zip(codes.tolist(), got.tolist(), strict=True):
        expected = oracle.to_float(oracle.value("float64", code), layout, rounding, saturate)
        assert oracle.value(layout, result) == expected


@given(WIDE, WIDE, ROUNDINGS, st.data())
def test_one_wide_format_is_rounded_to_another_as_the_oracle_does(old, new, rounding, data):
    new = data.draw(st.sampled_from([new, new._replace(bias=old.bias + 2)]))
    define("old", old)
    define("new", new)
    codes = [0, *data.draw(st.lists(st.integers(0, oracle.code_count(old) - 1), max_size=12))]
    for code, result in zip(codes, cast("old", "new", codes, rounding=rounding), strict=True):
        if is_settled(number := oracle.value(old, code), new):
            assert oracle.value(new, int(result)) == oracle.to_float(number, new, rounding)


@given(SMALL.filter(lambda layout: layout.lowest == "subnormal"), ROUNDINGS)
def test_every_code_and_boundary_is_gfloats(layout, rounding):
    define("drawn", layout)
    every = np.arange(oracle.code_count(layout), dtype=np.uint8)
    theirs = gfloat.cast("drawn", "float64", every, "nearest-even", "nonsaturate")
    assert not CODES.differs(
        cast("drawn", "float64", every), theirs.view(np.uint64), "float64"
    ).any()
    codes = boundaries(layout)
    ours = cast("float64", "drawn", codes, rounding=rounding, overflow="saturate")
    assert ours.tolist() == gfloat.cast("float64", "drawn", codes, rounding, "saturate").tolist()


def test_the_example_formats_of_p3109_have_gfloats_values():
    names = load_spec([ROOT / "examples/formats/p3109.toml"]).dtypes
    assert len(names) == 31
    for name in names:
        width, precision, sign, domain = int(name[6]), int(name[8]), name[9], name[10]
        signedness = library.Signedness["Signed" if sign == "s" else "Unsigned"]
        extent = library.Domain["Extended" if domain == "e" else "Finite"]
        info = format_info_p3109(width, precision, signedness, extent)
        theirs = [library.decode_float(info, code).fval for code in range(2**width)]
        np.testing.assert_array_equal(decode(name, range(2**width)), theirs)


def test_ue5m3_has_the_range_of_llvms():
    load_spec([ROOT / "examples/formats/ue5m3.toml"])
    np.testing.assert_array_equal(decode("ue5m3", [1, 0xFE, 0xFF]), [2**-17, 1.75 * 2**16, np.nan])
    assert encode("ue5m3", 1.0) == 15 << 3


@pytest.mark.parametrize("name", CASES)
def test_a_definition_has_its_facts_or_an_error_that_names_the_key(name):
    assert effect_on(CASES[name]) is None
