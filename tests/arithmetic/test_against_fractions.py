"""The reference's arithmetic agrees with exact fractions, which share no code with it."""

import math
import operator as python
from fractions import Fraction

import numpy as np
import pytest

import dtype_reference as ref
import slow_oracle as oracle
from dtype_conformance.areas.arithmetic import inputs
from dtype_conformance.planning.grids import sample
from dtype_reference.arithmetic.operators import OF_FLOATS, ROUNDED
from dtype_reference.dtypes import DEFINED, lookup
from slow_oracle import NAN, Layout, Number

LAYOUTS = {name: own for name, own in oracle.LAYOUTS.items() if oracle.code_count(name) <= 2**16}
# The most precision, a range outside float64's, and the other kinds of special codes.
OWN = {
    "own_e1m15": Layout(1, 15, 1, "none", signed=False),
    "own_e12m3": Layout(12, 3, 2047, "ieee"),
    "own_p3109": Layout(3, 2, 4, "p3109"),
    "own_flushing": Layout(3, 2, 3, "inf", lowest="zeros"),
}
RELATIONS = {
    "less": python.lt,
    "less_equal": python.le,
    "greater": python.gt,
    "greater_equal": python.ge,
    "equal": python.eq,
    "not_equal": python.ne,
}


@pytest.fixture(autouse=True)
def own_formats():
    for name, (exponent_bits, mantissa_bits, bias, specials, signed, lowest) in OWN.items():
        widths = {"exponent_bits": exponent_bits, "mantissa_bits": mantissa_bits, "bias": bias}
        ref.define_float(
            name, **widths, specials=specials, signed=signed, subnormals=lowest == "subnormal"
        )
    yield
    for name in OWN:
        del DEFINED[name]


def signed(a):
    return math.nan if a == NAN else -a.magnitude if a.negative else a.magnitude


def negative(a):
    return NAN if a == NAN else Number(not a.negative, a.magnitude)


def add(a, b):
    if NAN in (a, b) or (a.magnitude == math.inf and a == negative(b)):
        return NAN
    if math.inf in (a.magnitude, b.magnitude):
        return a if a.magnitude == math.inf else b
    total = signed(a) + signed(b)
    return Number(total < 0 if total else a.negative and b.negative, abs(total))


def multiply(a, b):
    if NAN in (a, b) or {a.magnitude, b.magnitude} == {0, math.inf}:
        return NAN
    is_infinite = math.inf in (a.magnitude, b.magnitude)
    return Number(a.negative != b.negative, math.inf if is_infinite else a.magnitude * b.magnitude)


def reciprocal(a):
    if a == NAN or a.magnitude in (0, math.inf):
        return a if a == NAN else Number(a.negative, Fraction(0) if a.magnitude else math.inf)
    return Number(a.negative, 1 / a.magnitude)


def sqrt(a):
    """An irrational root is given as the middle of an interval too narrow to hold a tie."""
    if a == NAN or a.magnitude == 0:
        return a
    if a.negative or a.magnitude == math.inf:
        return NAN if a.negative else a
    top, bottom = a.magnitude.as_integer_ratio()
    square = top * bottom * 4**64
    root = math.isqrt(square)
    return Number(False, Fraction(2 * root + (root * root != square), 2 * bottom * 2**64))


def extreme(choose, a, b):
    return NAN if NAN in (a, b) else choose(a, b, key=lambda x: (signed(x), not x.negative))


EXACT = {
    "add": add,
    "subtract": lambda a, b: add(a, negative(b)),
    "multiply": multiply,
    "divide": lambda a, b: multiply(a, reciprocal(b)),
    "sqrt": sqrt,
    "fma": lambda a, b, c: add(multiply(a, b), c),
    "negative": negative,
    "abs": lambda a: a if a == NAN else Number(False, a.magnitude),
    "minimum": lambda a, b: extreme(min, a, b),
    "maximum": lambda a, b: extreme(max, a, b),
}


def assert_agreement(operator, dtype, operands, rounding="nearest-even"):
    layout = (LAYOUTS | OWN)[dtype]
    codes = ref.elementwise(operator, dtype, operands, rounding=rounding)
    for column, code in zip(operands.T.tolist(), codes.tolist(), strict=True):
        numbers = [oracle.value(layout, own) for own in column]
        if operator in RELATIONS:
            assert code == RELATIONS[operator](*map(signed, numbers)), (operator, column)
        else:
            right = oracle.to_float(EXACT[operator](*numbers), layout, rounding)
            assert oracle.value(layout, code) == right, (operator, column)


def some_of_each_kind(operator, dtype, count):
    by_kind = [inputs.of_kinds(operator, lookup(dtype), (kind,)) for kind in inputs.KINDS[1:]]
    return np.hstack([own[:, sample(np.arange(own.shape[1]), count)] for own in by_kind])


@pytest.mark.parametrize("dtype", LAYOUTS | OWN)
def test_each_operator_on_each_kind_of_operands(dtype):
    for operator in OF_FLOATS:
        count = 40 if operator in ROUNDED else 10
        assert_agreement(operator, dtype, some_of_each_kind(operator, dtype, count))


def test_all_operands_of_fp4():
    for operator in OF_FLOATS:
        operands = inputs.of_kinds(operator, lookup("float4_e2m1fn"), ())
        assert_agreement(operator, "float4_e2m1fn", operands)


@pytest.mark.parametrize("rounding", ["nearest-away", "toward-zero", "up"])
def test_other_roundings(rounding):
    for operator in ROUNDED:
        operands = some_of_each_kind(operator, "bfloat16", 25)
        assert_agreement(operator, "bfloat16", operands, rounding)


def test_the_triples_that_float64_gets_wrong():
    operands = inputs.of_kinds("fma", lookup("bfloat16"), ("ordinary",))
    a, b, c = ref.decode("bfloat16", operands)
    differs = ref.encode("bfloat16", a * b + c) != ref.elementwise("fma", "bfloat16", operands)
    assert differs.sum() > 50
    assert_agreement("fma", "bfloat16", operands[:, differs])


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("pow", "float16", [[0], [0]]), {}, "'pow' is not one of add"),
        (("add", "float16", [0, 0]), {}, r"must be \[2, count\]"),
        (("add", "float16", [[0.5], [0.5]]), {}, "bit pattern"),
        (("add", "float32", [[0], [0]]), {}, "up to 16 bits"),
        (("add", "float16", [[0], [0]]), {"rounding": "odd"}, "'odd' is not one of"),
    ],
)
def test_a_refusal_names_its_cause(arguments, options, words):
    with pytest.raises(ValueError, match=words):
        ref.elementwise(*arguments, **options)
