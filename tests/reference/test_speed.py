"""Each short cut gives what the plain way gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_reference import cast
from dtype_reference.casts import speed
from dtype_reference.casts.casting import _convert
from dtype_reference.dtypes import lookup

# Long runs of ones are what a conversion to float64 would round up.
RUNS = [2**top - 2**bottom for top in range(1, 65) for bottom in range(top)]


@given(st.lists(st.integers(1, 2**64 - 1)))
def test_the_top_bit_is_pythons(values):
    values += RUNS
    expected = [value.bit_length() - 1 for value in values]
    assert speed.top_bit(np.array(values, np.uint64)).tolist() == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("float32", "bfloat16"),
        ("float32", "float8_e4m3fnuz"),
        ("float32", "float8_e8m0fnu"),  # it reaches under the source's normal numbers
        ("float64", "float8_e5m2"),
        ("float16", "float8_e5m2fnuz"),  # so does this one
        ("float16", "float4_e2m1fn"),
        ("bfloat16", "float32"),
        ("bfloat16", "int8"),
        ("int16", "float8_e3m4"),
        ("int32", "bfloat16"),
    ],
)
@pytest.mark.parametrize(
    "options",
    [("nearest-even", "nonsaturate", "keep"), ("up", "saturate", "flush")],
    ids="/".join,
)
def test_a_long_cast_is_the_plain_conversion_of_each_code(source, target, options):
    codes = boundary_codes(source, target)
    plain = _convert(lookup(source), lookup(target), *options, codes)
    length = speed.LONGEST_TABLE + 3
    rounding, overflow, subnormals = options
    long_codes = np.resize(codes, length)
    got = cast(
        source, target, long_codes, rounding=rounding, overflow=overflow, subnormals=subnormals
    )
    assert np.array_equal(got, np.resize(plain, length).astype(got.dtype))
