"""The reference's products, against sums of exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from dtype_conformance.areas.matmul import operands
from dtype_conformance.expectation import right_answer
from dtype_reference import decode, float_matmul, quantized_matmul

# Significant bits, and the exponent of the least normal number.
FORMATS = {"float32": (24, -126), "float16": (11, -14), "bfloat16": (8, -126)}


def nearest(number, real_dtype):
    bits, least_exponent = FORMATS[real_dtype]
    exponent = least_exponent
    while abs(number) >= Fraction(2) ** (exponent + 1):
        exponent += 1
    step = Fraction(2) ** (exponent - bits + 1)
    return float(round(number / step) * step)


def product_of_fractions(left, right, real_dtype):
    def dot(one, other):
        return sum(Fraction(a) * Fraction(b) for a, b in zip(one, other, strict=True))

    return [[nearest(dot(a, b), real_dtype) for b in right.tolist()] for a in left.tolist()]


@pytest.mark.parametrize("real_dtype", FORMATS)
def test_terms_of_very_different_sizes_are_summed_exactly(real_dtype):
    random = np.random.default_rng(1)
    a, b = (
        np.ldexp(random.uniform(-1, 1, (6, 24)), random.integers(-60, 6, (6, 24))).astype("f")
        for _ in "ab"
    )
    # The first eight terms cancel the next eight, which leaves the small ones to decide.
    a[:, :8], b[:, :8], a[:, 16:] = a[:, 8:16], -b[:, 8:16], a[:, 16:] / 64
    ones = np.ones((6, 1))
    got = float_matmul("float32", "float32", a.view("I"), b.view("I"), ones, ones, real_dtype)
    assert got.tolist() == product_of_fractions(a, b, real_dtype)
    assert got.any()


@pytest.mark.parametrize("real_dtype", FORMATS)
@pytest.mark.parametrize("block_size", [0, 16])
def test_groups_with_a_short_last_one(real_dtype, block_size):
    random = np.random.default_rng(2)
    groups = np.arange(37) // (block_size or 37)
    reals, values = random.normal(size=(3, 37)).astype("f"), random.integers(0, 16, (5, 37))
    scales = random.normal(size=(5, groups[-1] + 1)).astype("f")
    zero_points = random.integers(0, 16, scales.shape)
    weights = (values - zero_points[:, groups]).astype("f") * scales[:, groups]
    got = quantized_matmul("uint4", reals, values, scales, zero_points, block_size, real_dtype)
    assert got.tolist() == product_of_fractions(reals, weights, real_dtype)


def test_every_pair_of_finite_fp8_codes():
    codes = np.flatnonzero(np.isfinite(decode("float8_e5m2", np.arange(256))))[:, np.newaxis]
    numbers, ones = decode("float8_e5m2", codes), np.ones(codes.shape)
    got = float_matmul("float8_e5m2", "float8_e5m2", codes, codes, ones, ones)
    assert (got == numbers * numbers.T).all()


def test_the_literal_answer_of_each_case_is_the_references(spec):
    """Most are judged by a bound, which would hide a slip in working one out."""
    cases = [case for name, case in spec.cases.items() if name.startswith("matmul/")]
    assert len(cases) > 10
    for step in (step for case in cases for step in case.steps):
        assert operands.shape_of(step.call.args)[:2] == step.expect["product"].shape
        assert (right_answer(step.call).result["product"] == step.expect["product"]).all()


def test_a_sum_too_long_for_one_float64_is_exact():
    columns, number = 2**22 + 1, 2**16 - 1
    a = np.full((1, columns), number, "f")
    b = a.copy()
    b[0, 2**21 + 1 :] *= -1  # all but one of the terms cancel
    got = float_matmul("float32", "float32", a.view("I"), b.view("I"), [[1]], [[1]])
    assert got.item() == np.float32(number**2)
