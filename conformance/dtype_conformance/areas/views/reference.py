"""The reference's casts of views."""

from dtype_reference import mshadow
from dtype_reference.casts import views
from dtype_reference.dtypes import Array


def cast_view(
    source: str,
    target: str,
    memory: Array,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    start: int,
    rounding: str = "nearest-even",
    overflow: str = "nonsaturate",
    subnormals: str = "keep",
) -> Array:
    if rounding == "chop" and target == "bfloat16":
        return mshadow.construct(source, views.view_codes(memory, shape, strides, start))
    options = {"rounding": rounding, "overflow": overflow, "subnormals": subnormals}
    return views.cast_view(source, target, memory, shape, strides, start, **options)
