"""MXNet's bfloat16 (`mshadow::bfloat::bf16_t`), which is the top half of a float32.

Everything is computed as a C++ float and then chopped. Values go in and out as bit patterns.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import cast
from dtype_reference.dtypes import Array, checked_values, lookup

__all__ = ["GREATEST", "LEAST", "binary", "construct", "negate", "result_type"]

LEAST = 0xFF7F
GREATEST = 0x7F7F

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
COMPARISONS = {">": np.greater, "<": np.less, ">=": np.greater_equal, "<=": np.less_equal}
# The header has no == or !=: C++ finds the built-in ones, through the conversion to float.
EQUALITIES = {"==": np.equal, "!=": np.not_equal}
INTEGERS = ("int8", "uint8", "int32", "uint32", "int64", "uint64")


def construct(source: str, codes: ArrayLike) -> Array:
    """Round to float32 and keep the top 16 bits. A NaN with a low payload becomes infinity."""
    float32_codes = _convert(source, "float32", codes).view(np.uint32)
    return (float32_codes >> 16).astype(np.uint16)


def negate(codes: ArrayLike) -> Array:
    return np.asarray(checked_values(codes, lookup("uint16")) ^ np.uint16(0x8000))


def result_type(operator: str, left: str, right: str) -> str:
    """The dtype of `left operator right`, where at least one side is bfloat16."""
    common = _common_type(left, right)
    if operator in EQUALITIES or (operator in COMPARISONS and left == right):
        return "bool"
    if operator not in ARITHMETIC | COMPARISONS:
        raise ValueError(f"unknown operator {operator!r}")
    # Even a comparison with another type returns a float: one macro declares them all.
    return "bfloat16" if left == right else common


def binary(operator: str, left: str, right: str, a: ArrayLike, b: ArrayLike) -> Array:
    """`a operator b` for codes of the dtypes `left` and `right`, as codes of the result type."""
    result = result_type(operator, left, right)
    common = _common_type(left, right)
    function = (ARITHMETIC | COMPARISONS | EQUALITIES)[operator]
    with np.errstate(all="ignore"):
        value = function(_convert(left, common, a), _convert(right, common, b))
    if result == "bfloat16":
        return construct("float32", value.view(np.uint32))
    typed: Array = value.astype(result)
    return typed.view(f"u{typed.itemsize}")


def _common_type(left: str, right: str) -> str:
    others = {left, right} - {"bfloat16"}
    if "bfloat16" not in (left, right) or others - {"float32", "float64", *INTEGERS}:
        raise ValueError(f"mshadow has no operator for {left} and {right}")
    return "float64" if "float64" in others else "float32"


def _convert(source: str, target: str, codes: ArrayLike) -> Array:
    """A C++ conversion to float or double, as an array of that type."""
    if source == target == "float32":
        # Nothing is converted, so a NaN keeps its payload.
        return checked_values(codes, lookup("uint32")).view(target)
    return cast(source, target, codes).view(target)
