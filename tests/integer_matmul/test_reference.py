"""The reference against Python's own integers and fractions, and against gemmlowp's steps."""

import math
from fractions import Fraction

import numpy as np
import pytest

import dtype_reference as reference
from dtype_conformance.areas.integer_matmul import reference as adapter
from dtype_reference.integer_matmuls.rescaling import RECIPES

HALF = Fraction(1, 2)


def ties_up(number):
    return math.floor(number + HALF)


def ties_away(number):
    return ties_up(number) if number >= 0 else -ties_up(-number)


def rounded(recipe, number, multiplier, shift):
    exact = Fraction(number * multiplier, 2**shift)
    if recipe in ("twice", "twice-up") and shift > 31:
        high_word = ties_up(Fraction(number * multiplier, 2**31))
        second = ties_away if recipe == "twice" else ties_up
        return second(Fraction(high_word, 2 ** (shift - 31)))
    return {"float64": round, "float64-away": ties_away}.get(recipe, ties_up)(exact)


def factors():
    """Multipliers of few bits, which make ties, and of many."""
    random = np.random.default_rng(0)
    for shift in range(24, 50):
        for multiplier in 2**30, 3 * 2**29, int(random.integers(2**30, 2**31)):
            ties = (np.arange(-20, 20) + 0.5) * 2**shift / multiplier
            yield multiplier, shift, np.add.outer(ties.astype(np.int64), [-1, 0, 1]).ravel()


def test_sums_are_exact_across_runs():
    random = np.random.default_rng(0)
    a, b = random.integers(256, size=(2, 70_000)), random.integers(-128, 128, size=(3, 70_000))
    exact = (a - [[3], [250]]).astype(object) @ (b + 7).astype(object).T
    assert (
        reference.integer_matmul("uint8", "int8", a, b, [3, 250], [-7]).tolist() == exact.tolist()
    )


@pytest.mark.parametrize("recipe", [recipe for recipe in RECIPES if recipe != "float32"])
def test_each_recipe_rounds_as_its_steps_do(recipe):
    for multiplier, shift, sums in factors():
        right = [rounded(recipe, number, multiplier, shift) for number in sums.tolist()]
        assert reference.rescale("int32", sums, multiplier, shift, 0, recipe).tolist() == right


def test_every_recipe_is_between_edges_that_are_at_most_a_code_apart():
    for multiplier, shift, sums in factors():
        call = "int8", sums, multiplier, shift, -5
        least, greatest = (adapter.rescale(*call, edge=edge) for edge in ("least", "greatest"))
        assert (greatest - least).max() <= 1
        for recipe in RECIPES:
            codes = reference.rescale(*call, recipe)
            assert ((least <= codes) & (codes <= greatest)).all(), (recipe, multiplier, shift)
