"""Matrices in groups, whose encoder chooses the scale and the offset of each."""

import re

from dtype_reference.groups.cutting import group_counts
from dtype_reference.quantization.per_axis import REAL_DTYPES
from dtype_spec.arrays import Integers, Reals
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.values import DTYPE, TEXT, Ints

TITLE = "group quantisers"

# In a grid, a length of 0 stands for the whole axis of each of its matrices.
_WHOLE_AXES = {"row": (1, 0), "tensor": (0, 0)}


class _GroupShape(Ints):
    """A grid writes it as a word that can go in an id: "1x128", "row" or "tensor"."""

    def load(self, raw: object, dtype: str) -> tuple[int, ...]:
        if not isinstance(raw, str):
            return super().load(raw, dtype)
        if raw.lower() in _WHOLE_AXES:
            return _WHOLE_AXES[raw.lower()]
        if lengths := re.fullmatch(r"([1-9]\d{0,2})x([1-9]\d{0,3})", raw.lower()):
            return super().load(list(lengths.groups()), dtype)
        raise ValueError(f'expected "row", "tensor", or a shape from "1x1" to "999x9999": {raw!r}')


def _matrix_shape(args: Values) -> tuple[int, ...]:
    return tuple(args["reals" if "reals" in args else "values"].shape)


def _scales_shape(args: Values) -> tuple[int, ...]:
    return group_counts(_matrix_shape(args), args["group_shape"])


_MATRIX, _GROUPS = ("rows", "columns"), ("groups_down", "groups_across")
_dtype = Field("dtype", DTYPE)
_reals = Field("reals", Reals(shaped=True), axes=_MATRIX, shape=_matrix_shape)
_encoding = (
    Field("values", Integers(shaped=True), axes=_MATRIX, shape=_matrix_shape),
    Field("scales", Reals(shaped=True), axes=_GROUPS, shape=_scales_shape),
    Field("offsets", Reals(shaped=True), axes=_GROUPS, shape=_scales_shape),
)
_group_shape = Field("group_shape", _GroupShape("size_t"))
_real_dtype = Field("real_dtype", TEXT, default="float32", choices=tuple(REAL_DTYPES))

ALL = [
    Operation(
        "group_encode",
        "A value for each number, and a scale and an offset for each group.",
        (_dtype, _reals, _group_shape),
        _encoding,
        options=(_real_dtype,),
    ),
    Operation(
        "group_decode",
        "Each value times its group's scale, plus its offset, rounded to `real_dtype`.",
        (_dtype, *_encoding, _group_shape),
        (_reals,),
        options=(_real_dtype,),
        variants=(
            # To `real_dtype`: the exact result, or the product and then the sum.
            Field("rounds", TEXT, choices=("once", "twice")),
            Field("zeros", TEXT, choices=("positive", "negative")),
        ),
    ),
]
