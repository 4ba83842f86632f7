"""The elementwise operators, by their names in the array API: work it out, and round it once."""

from collections.abc import Callable
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.arithmetic import unrounded
from dtype_reference.casts.casting import Overflow, Subnormals, to_float
from dtype_reference.casts.exact import Exact, read
from dtype_reference.casts.rounding import Rounding
from dtype_reference.casts.speed import CHUNK
from dtype_reference.dtypes import Array, DType, checked_values, code_type, format_of, lookup

# Each operator, with the count of its operands.
ROUNDED = {"add": 2, "subtract": 2, "multiply": 2, "divide": 2, "sqrt": 1, "fma": 3}
COMPARISONS = dict.fromkeys(
    ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"], 2
)
OF_FLOATS = ROUNDED | COMPARISONS | {"negative": 1, "abs": 1, "minimum": 2, "maximum": 2}
OF_BOOLS = {"logical_and": 2, "logical_or": 2, "logical_xor": 2, "logical_not": 1}
OF_BOOLS |= {"equal": 2, "not_equal": 2}


def elementwise(
    operator: str,
    dtype: str,
    operands: ArrayLike,
    *,
    rounding: Rounding = "nearest-even",
    overflow: Overflow = "nonsaturate",
    subnormals: Subnormals = "keep",
) -> Array:
    """Apply an operator to each column of `operands`, which has a row of codes for each operand.

    The result is codes of `dtype`, or for a comparison bytes of 0 and 1. `fma` is a * b + c. The
    options are those of `cast`.
    """
    for option, choices in [(rounding, Rounding), (overflow, Overflow), (subnormals, Subnormals)]:
        if option not in get_args(choices):
            raise ValueError(f"{option!r} is not one of {', '.join(get_args(choices))}")
    element = lookup(dtype)
    codes = checked_values(operands, lookup(f"uint{element.bits}"))
    _require_operands(operator, element, codes)
    if element.kind == "bool":
        logical: Callable[..., Array] = getattr(np, operator)
        return logical(*(codes != 0)).view(np.uint8)

    results = []
    # An empty array is one chunk too, which gives the result its type.
    for start in range(0, max(codes.shape[1], 1), CHUNK):
        chunk = codes[:, start : start + CHUNK]
        numbers = [_operand(element, row, subnormals) for row in chunk]
        if operator in COMPARISONS:
            results.append(_compare(operator, *numbers).view(np.uint8))
        else:
            number = before_rounding(operator, numbers, rounding)
            rounded = to_float(number, format_of(element), rounding, overflow, subnormals)
            results.append(rounded.astype(code_type(element)))
    return np.concatenate(results)


def before_rounding(operator: str, numbers: list[Exact], rounding: Rounding) -> Exact:
    rounds_down = rounding == "down"
    match operator, numbers:
        case "add", [a, b]:
            return unrounded.add(a, b, rounds_down)
        case "subtract", [a, b]:
            return unrounded.add(a, unrounded.negative(b), rounds_down)
        case "fma", [a, b, c]:
            return unrounded.add(unrounded.multiply(a, b), c, rounds_down)
        case "abs", [a]:
            return unrounded.absolute(a)
    of_that_name: Callable[..., Exact] = getattr(unrounded, operator)
    return of_that_name(*numbers)


def _operand(dtype: DType, codes: Array, subnormals: Subnormals) -> Exact:
    number = read(dtype, codes)
    if subnormals in ("flush", "flush-inputs"):
        number.significand[number.subnormal] = 0
    return number


def _compare(operator: str, a: Exact, b: Exact) -> Array:
    """A NaN is unordered, and so only `not_equal` holds of it (IEEE 754-2019, 5.11)."""
    relation: Callable[[Array, Array], Array] = getattr(np, operator)
    holds = relation(unrounded.rank(a), unrounded.rank(b))
    holds[a.nan | b.nan] = operator == "not_equal"
    return holds


def _require_operands(operator: str, dtype: DType, codes: Array) -> None:
    if dtype.kind not in ("bool", "float") or dtype.bits > unrounded.MOST_BITS:
        raise ValueError(f"{dtype.name} is neither a bool nor a float of up to 16 bits")
    operators = OF_BOOLS if dtype.kind == "bool" else OF_FLOATS
    if operator not in operators:
        raise ValueError(f"{operator!r} is not one of {', '.join(operators)}")
    if codes.ndim != 2 or len(codes) != operators[operator]:
        raise ValueError(f"the operands of {operator} must be [{operators[operator]}, count]")
