"""The table of dtypes says what the slow oracle and the dtypes' names say."""

import math
import re

import numpy as np
import pytest

from dtype_reference import encode, pack
from dtype_reference.dtypes import BUILT_IN, format_of, lookup, lookup_any
from slow_oracle import LAYOUTS, NAN, Number, code_count, finite_count, ladder, value


def test_the_oracle_has_every_float_and_no_other():
    assert {name for name in BUILT_IN if lookup_any(name).format} == set(LAYOUTS)


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_format_has_the_oracles_parameters(name):
    *alike, lowest = LAYOUTS[name]
    assert format_of(lookup(name)) == (*alike, lowest != "normal", lowest == "zeros")


@pytest.mark.parametrize("name", LAYOUTS)
def test_what_follows_from_the_parameters(name):
    fmt = format_of(lookup(name))
    assert 2**fmt.bits == 2 ** lookup(name).bits == code_count(name)
    assert fmt.largest == finite_count(name) - 1
    assert value(name, fmt.sign_bit | 1) == Number(fmt.signed, ladder(name, 1))
    smallest_normal = 2**fmt.mantissa_bits if fmt.has_zero else 0
    assert ladder(name, smallest_normal) == 2.0**fmt.min_exponent
    if LAYOUTS[name].specials == "ieee":
        assert value(name, fmt.infinity) == Number(False, math.inf)
    else:
        assert fmt.infinity is None
    if LAYOUTS[name].specials == "none":
        assert fmt.nan is None
    else:
        assert value(name, fmt.nan) == NAN


@pytest.mark.parametrize(
    ("name", "code"), [("float32", 0x7FC00000), ("bfloat16", 0x7FC0), ("float8_e4m3", 0x7C)]
)
def test_a_cast_gives_the_quiet_nan_without_a_payload(name, code):
    """The spec cannot hold this, as it takes any NaN for any other."""
    assert encode(name, math.nan) == code


def test_each_other_dtype_is_what_its_name_says():
    families = {
        "bool": ("bool", None),
        "int": ("signed", None),
        "uint": ("unsigned", None),
        "sym": ("signed", "symmetric"),
        "sym_int": ("signed", "symmetric"),
        "asym": ("unsigned", "asymmetric"),
    }
    for name in (name for name in BUILT_IN - LAYOUTS.keys() if lookup_any(name).kind != "block"):
        family, bits = re.fullmatch(r"(\D+)(\d*)", name).groups()
        kind, quantization = families[family]
        assert lookup_any(name) == (name, kind, int(bits or 8), None, quantization, None, None)


def test_only_a_float_has_a_format():
    with pytest.raises(ValueError, match="int8 is not a float"):
        format_of(lookup("int8"))


def test_integers_that_numpy_holds_as_objects_are_packed():
    doubles = [0x3FF0000000000000, 0xBFF0000000000000]
    assert pack("float64", doubles) == np.array([1, -1], "<f8").tobytes()
    assert pack("int4", np.array([-1, 7], object)) == b"\x7f"
