"""Elementwise arithmetic in floats of up to 16 bits, and logic on bools."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtype_reference.arithmetic.operators import COMPARISONS, OF_BOOLS, OF_FLOATS
from dtype_reference.dtypes import Array, lookup
from dtype_spec.arrays import Codes
from dtype_spec.calls import Field, Operation
from dtype_spec.operations.casts import CONVENTIONS
from dtype_spec.values import DTYPE, TEXT

TITLE = "arithmetic"

# Libraries round these in many ways, so they are held only to one answer at every position.
UNJUDGED = {"floor_divide": 2, "remainder": 2}
# Each operator, with the count of its operands.
ARITY = OF_FLOATS | UNJUDGED | OF_BOOLS


class _Operands(Codes):
    def load(self, raw: object, dtype: str) -> Array:
        operands = super().load(raw, dtype)
        if operands.ndim != 2:
            raise ValueError("expected a row for each operand, such as [[1.0, 2.0], [0.5, 0.5]]")
        return operands


class _Results(Codes):
    def accept(self, value: object, dtype: str) -> Array:
        """Truth values may come as integers of any width. One that is not 0 or 1 stays wrong."""
        array = self.native(value)
        if lookup(dtype).kind == "bool" and array.dtype.kind in "iu" and array.itemsize > 1:
            return np.where(array >> 8, 0xFF, array).astype(np.uint8)
        return super().accept(array, dtype)


def _result_dtype(args: Mapping[str, Any]) -> str:
    return "bool" if args.get("operator") in COMPARISONS else str(args.get("dtype", ""))


ELEMENTWISE = Operation(
    "elementwise",
    "`operator` on each column of `operands`: codes of `dtype`, or 0 and 1 for a comparison.",
    (
        Field("operator", TEXT, choices=tuple(ARITY)),
        Field("dtype", DTYPE),
        Field("operands", _Operands(shaped=True), of="dtype", axes=("arity", "count")),
    ),
    (Field("codes", _Results(), of=_result_dtype),),
    options=CONVENTIONS,
    conventions=CONVENTIONS,
    variants=(
        Field("tininess", TEXT, choices=("after-rounding", "before-rounding")),
        Field("of_equals", TEXT, choices=("first", "second")),
    ),
    elementwise=("operands",),
)
ALL = [ELEMENTWISE]
