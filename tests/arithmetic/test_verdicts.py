"""Right arithmetic passes however it is done, and a fault fails the rule that it breaks."""

import numpy as np
import pytest

import dtype_reference as ref
from dtype_conformance.areas.arithmetic import inputs
from dtype_reference.arithmetic.operators import before_rounding
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import HALF, neighbour_below
from dtype_reference.dtypes import lookup
from in_process import run, verdicts


def through_float32(overflow="nonsaturate", change=lambda numbers: numbers):
    """As most libraries do it. `change` is given the operands, and then the result."""

    def elementwise(operator, dtype, operands):
        if operator == "fma":
            raise NotImplementedError
        with np.errstate(all="ignore"):
            wide = ref.cast(dtype, "float32", operands).view(np.float32)
            result = getattr(np, operator)(*change(wide))
        if result.dtype == bool:
            return result
        return ref.cast("float32", dtype, change(result).view(np.uint32), overflow=overflow)

    return elementwise


def flushed(numbers):
    return np.where(np.abs(numbers) < np.finfo(np.float32).tiny, np.copysign(0, numbers), numbers)


def failed_rules(pattern, profile="standard", **functions):
    outcomes, _ = run(pattern, profile, **functions)
    assert any(outcome.result.verdict == "passed" for outcome in outcomes)
    return {outcome.check.rule_id for outcome in outcomes if outcome.result.is_failure}


@pytest.mark.parametrize("overflow", ["nonsaturate", "saturate", "saturate-finite"])
def test_fp8_may_saturate(overflow):
    patterns = [f"arithmetic/*/float8_e5m2/{operator}" for operator in ("divide", "maximum")]
    outcomes, found = run(patterns, elementwise=through_float32(overflow))
    assert {outcome.result.verdict for outcome in outcomes} == {"passed"}
    words = "does not saturate" if overflow == "nonsaturate" else "saturates"
    assert found == {"float8_e5m2 arithmetic overflow": words}


def test_it_must_saturate_in_every_operator_or_in_none():
    def elementwise(operator, dtype, operands):
        overflow = "saturate" if operator == "add" else "nonsaturate"
        return through_float32(overflow)(operator, dtype, operands)

    pattern = "arithmetic/*/float8_e4m3fn/add"
    assert failed_rules(pattern, elementwise=elementwise) == {"arithmetic/overflow"}


def test_a_flush_passes_only_where_the_profile_permits_it():
    patterns = [f"arithmetic/*/bfloat16/{operator}" for operator in ("divide", "less", "abs")]
    flushing = through_float32(change=flushed)
    assert failed_rules(patterns, "jax", elementwise=flushing) == set()
    assert {"arithmetic/subnormal", "arithmetic/compare"} <= failed_rules(
        patterns, elementwise=flushing
    )


@pytest.mark.parametrize(("zero", "verdict"), [(0, "passed"), (0x8000, "passed"), (1, "failed")])
def test_either_zero_is_the_minimum_of_both(zero, verdict):
    def elementwise(operator, dtype, operands):
        codes = ref.elementwise(operator, dtype, operands)
        are_both_zeros = (operands.min(axis=0) == 0) & (operands.max(axis=0) == 0x8000)
        return np.where(are_both_zeros, np.uint16(zero), codes)

    assert verdicts("arithmetic/min-max/float16/minimum", elementwise=elementwise) == {verdict}


@pytest.mark.parametrize(
    ("item", "true", "verdict"),
    [
        (bool, 1, "passed"),
        (np.uint16, 1, "passed"),
        (np.int64, 1, "passed"),
        (np.int16, -1, "failed"),
        (np.uint16, 257, "failed"),
    ],
)
def test_a_comparison_may_give_its_ones_in_any_integer_type(item, true, verdict):
    def elementwise(operator, dtype, operands):
        return ref.elementwise(operator, dtype, operands).astype(item) * item(true)

    assert verdicts("arithmetic/compare/bfloat16/less", elementwise=elementwise) == {verdict}


@pytest.mark.parametrize(
    ("is_other_way", "verdict"),
    [
        (lambda count: np.ones(count, bool), "passed"),
        (lambda count: np.arange(count) >= count // 8 * 8, "failed"),
        (lambda count: np.full(count, count == 1), "failed"),
    ],
    ids=["everywhere", "in the tail", "alone"],
)
def test_any_floor_divide_passes_if_it_is_always_the_same(is_other_way, verdict):
    def elementwise(operator, dtype, operands):
        usual = through_float32()(operator, dtype, operands)
        return usual ^ is_other_way(usual.size)

    check = "arithmetic/position/bfloat16/floor_divide"
    assert verdicts(check, elementwise=elementwise) == {verdict}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("operator", ["add", "multiply", "fma"])
def test_the_operands_of_16_bits_are_hard(operator, dtype):
    element = lookup(dtype)
    operands = inputs.of_kinds(operator, element, ("ordinary",))
    exact = before_rounding(operator, [read(element, row) for row in operands], "nearest-even")
    _, remainder = neighbour_below(exact, element.format)
    past_the_tie = (remainder - HALF).view(np.int64) / 2**64
    assert (past_the_tie == 0).sum() > 100
    assert ((past_the_tie > 0) & (past_the_tie < 2**-6)).sum() > 100
    assert ((past_the_tie < 0) & (past_the_tie > -(2**-6))).sum() > 100
    for kind in "subnormal", "overflow", "special":
        assert inputs.of_kinds(operator, element, (kind,)).shape[1] > 100
