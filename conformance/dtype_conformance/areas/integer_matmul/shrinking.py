"""Smaller products that may show the same fault, down to the terms that cause it."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from dtype_conformance.areas.tensors.shrinking import parts
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call, Values

# For the rows of `a` and of `b`: the arguments that may have an entry for each.
_BY_ROW = ("a", "a_zero_points"), ("b", "b_zero_points", "b_scales")


def smaller(call: Call) -> Iterator[Call]:
    return (Call(call.op, call.args | change) for change in _cut(call.args))


def plainer(call: Call) -> Iterator[Call]:
    """With fewer zero points and terms, in the shape that the fault may need."""
    for change in chain(_with_fewer_parameters(call.args), _blanked(call.args)):
        yield Call(call.op, call.args | change)


def zero_points(args: Values, name: str) -> Array:
    """Those of `a` or of `b`, as a column."""
    key = f"{name}_zero_points"
    return np.reshape(args[key if key in args else "a_zero_point"], (-1, 1))


def _cut(args: Values) -> Iterator[Values]:
    (m, k), n = args["a"].shape, len(args["b"])
    for axis, kept in parts([m, n, k], [1, 1, 1]):
        if axis == 2:
            yield {name: args[name].take(kept, axis=1) for name in "ab"}
        else:
            names = [name for name in _BY_ROW[axis] if len(args.get(name, ())) > 1]
            yield {name: args[name].take(kept, axis=0) for name in names}
    if 2 < k <= 16:  # halves would part the two terms of a pair
        for column in range(k):
            yield {name: np.delete(args[name], column, axis=1) for name in "ab"}


def _with_fewer_parameters(args: Values) -> Iterator[Values]:
    """One zero point and scale for all rows, and then a zero point of 0."""
    for name, *parameters in _BY_ROW:
        if several := [own for own in parameters if len(args.get(own, ())) > 1]:
            yield {own: args[own][:1] for own in several}
        key = f"{name}_zero_points"
        if key in args and args[key].any():
            yield {key: np.zeros_like(args[key])}


def _blanked(args: Values) -> Iterator[Values]:
    """With half of the codes that still count, or one of the last few, set to their zero point."""
    for name in "ab":
        blank = np.broadcast_to(zero_points(args, name), args[name].shape)
        places = np.flatnonzero(args[name] != blank)
        count = places.size if places.size <= 8 else 2
        for share in np.array_split(places, count) if count else ():
            matrix = args[name].copy()
            matrix.flat[share] = blank.flat[share]
            yield {name: matrix}
