"""The reference's arithmetic, with the other answers that a rule may permit."""

from functools import partial
from typing import Literal

import numpy as np

import dtype_reference as reference
from dtype_reference.casts.casting import Overflow, Subnormals
from dtype_reference.casts.exact import read
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import Array, lookup
from dtype_spec.operations.arithmetic import UNJUDGED


def elementwise(
    operator: str,
    dtype: str,
    operands: Array,
    rounding: Rounding | Literal["chop"] = "nearest-even",
    overflow: Overflow = "nonsaturate",
    subnormals: Subnormals = "keep",
    tininess: str = "after-rounding",
    of_equals: str = "",
) -> Array:
    """`tininess` says when a result is flushed, and `of_equals` which zero is the lesser."""
    if rounding == "chop":
        raise NotImplementedError("only casts chop, so this profile must drop `arithmetic/*`")
    if operator in UNJUDGED:
        return _any_one_answer(operator, dtype, operands)
    is_usual = (rounding, overflow, subnormals) == ("nearest-even", "nonsaturate", "keep")
    if is_usual and tininess == "after-rounding" and not of_equals:
        return reference.elementwise(operator, dtype, operands)  # so the spec holds its defaults
    apply = partial(
        reference.elementwise,
        dtype=dtype,
        operands=operands,
        overflow=overflow,
        subnormals=subnormals,
    )
    codes = apply(operator, rounding=rounding)
    if tininess == "before-rounding" and _flushes_results(dtype, subnormals):
        truncated = apply(operator, rounding="toward-zero")
        codes = np.where(read(lookup(dtype), truncated).significand == 0, truncated, codes)
    if of_equals:
        codes = np.where(apply("equal"), operands[0 if of_equals == "first" else 1], codes)
    return codes


def _flushes_results(dtype: str, subnormals: Subnormals) -> bool:
    fmt = lookup(dtype).format
    return fmt is not None and (fmt.flushes or subnormals in ("flush", "flush-results"))


def _any_one_answer(operator: str, dtype: str, operands: Array) -> Array:
    """No library's answer is set beside this one, so float64 will do."""
    with np.errstate(all="ignore"):
        numbers = getattr(np, operator)(*reference.decode(dtype, operands))
    # The sign of a NaN that the processor makes is its own choice.
    return reference.encode(dtype, np.where(np.isnan(numbers), np.nan, numbers))
