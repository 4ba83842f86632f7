"""The reference's casts, and its model of MXNet's bfloat16."""

from typing import Literal

import numpy as np

import dtype_reference as reference
from dtype_reference import mshadow
from dtype_reference.casts.casting import Overflow, Subnormals
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import Array, lookup
from dtype_reference.formats import floats

_SHORT = 8

result_type = mshadow.result_type


def cast(
    source: str,
    target: str,
    codes: Array,
    rounding: Rounding | Literal["chop"] = "nearest-even",
    overflow: Overflow = "nonsaturate",
    subnormals: Subnormals = "keep",
) -> Array:
    if rounding == "chop":
        _require_bfloat16(target)
        return mshadow.construct(source, codes)
    # The same cast has several ways in, and the spec is put to each: `encode`, `decode`, and a
    # matrix, which is a nested list if it is short.
    if (rounding, overflow, subnormals) == ("nearest-even", "nonsaturate", "keep"):
        if source == "float64":
            return reference.encode(target, codes.view(source))
        if target == "float64":
            return reference.decode(source, codes)
    matrix = [codes.tolist()] if codes.size <= _SHORT else codes[None]
    [row] = reference.cast(
        source, target, matrix, rounding=rounding, overflow=overflow, subnormals=subnormals
    )
    return np.asarray(row)


def binary_op(operator: str, left: str, right: str, result: str, a: Array, b: Array) -> Array:
    return mshadow.binary(operator, left, right, a, b)


def negate(dtype: str, codes: Array) -> Array:
    _require_bfloat16(dtype)
    return mshadow.negate(codes)


def finite_limits(dtype: str) -> tuple[int, int]:
    if dtype == "bfloat16":
        return mshadow.LEAST, mshadow.GREATEST
    if (fmt := lookup(dtype).format) is None:
        raise NotImplementedError(f"{dtype} is not a float")
    return floats.finite_limits(fmt)


def _require_bfloat16(dtype: str) -> None:
    if dtype != "bfloat16":
        raise NotImplementedError(f"the model of mshadow has no {dtype}")
