"""The reference agrees with ml_dtypes and gfloat, but for the differences that are listed here."""

import numpy as np
import pytest

from dtype_conformance.adapters import gfloat, ml_dtypes
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_reference import cast
from dtype_spec.arrays import CODES
from dtype_spec.dtypes import GROUPS

OWN_FLOATS = [
    name for name in GROUPS["floats"] if not name.startswith(("float1", "float3", "float64"))
]
NO_NAN = {name: {"nan"} for name in GROUPS["finite-floats"]}

# By target, the kinds of input on which they differ.
ML_DTYPES_DIFFERS = {
    # OCP MX leaves NaN to the implementation: it gives a zero, and the reference ONNX's +6.
    **NO_NAN,
    # OCP MX gives e8m0 no rounding rule. It rounds ties up, the one past the largest value too,
    # and rounds what is under the range up into it.
    "float8_e8m0fnu": {"tie", "near-overflow", "underflow"},
}
GFLOAT_DIFFERS = {
    **NO_NAN,
    # It lets what is under the range become NaN even when saturating, and has
    # no code for zero or a negative number.
    "float8_e8m0fnu": {"underflow", "unsigned"},
}


def differing_kinds(source, target, theirs, skipped=(), **options):
    codes = boundary_codes(source, target)
    codes = codes[~np.isin(classify(source, target, codes), [KINDS.index(k) for k in skipped])]
    ours = cast(source, target, codes, **options)
    wrong = CODES.differs(ours, theirs(codes).view(ours.dtype), target)
    return {KINDS[kind] for kind in classify(source, target, codes[wrong])}


@pytest.mark.parametrize("name", OWN_FLOATS)
@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_ml_dtypes(name, wide):
    narrowed = differing_kinds(wide, name, lambda codes: ml_dtypes.cast(wide, name, codes))
    assert narrowed <= ML_DTYPES_DIFFERS.get(name, set())
    assert not differing_kinds(name, wide, lambda codes: ml_dtypes.cast(name, wide, codes))


@pytest.mark.parametrize("target", gfloat._FORMATS)
@pytest.mark.parametrize("rounding", gfloat._MODES)
def test_gfloat(target, rounding):
    for overflow in ["saturate"] + ["nonsaturate"] * (target not in NO_NAN):
        options = {"rounding": rounding, "overflow": overflow}

        def theirs(codes, options=options):
            return gfloat.cast("float64", target, codes, **options)

        skipped = GFLOAT_DIFFERS.get(target, ())
        assert not differing_kinds("float64", target, theirs, skipped, **options)
