"""Casts of tensors that do not lie in order in their memory."""

from dtype_spec.arrays import CODES
from dtype_spec.calls import Field, Operation
from dtype_spec.operations.casts import CONVENTIONS
from dtype_spec.values import DTYPE, INTS, SIZE, STRIDES

TITLE = "views"

ALL = [
    Operation(
        "cast_view",
        "The elements of a view as codes of `target`, in row-major order. Strides count elements.",
        (
            Field("source", DTYPE),
            Field("target", DTYPE),
            Field("memory", CODES, of="source"),
            Field("shape", INTS),
            Field("strides", STRIDES),
            Field("start", SIZE),
        ),
        (Field("codes", CODES, of="target"),),
        options=CONVENTIONS,
        conventions=CONVENTIONS,
    )
]
