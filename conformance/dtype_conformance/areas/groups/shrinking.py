"""Smaller matrices that may show the same fault."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.tensors.shrinking import parts
from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    """Some whole groups. A row or a tensor that is one long group is cut too, and stays one."""
    args = call.args
    name = "reals" if "reals" in args else "values"
    shape, group_shape = args[name].shape, args["group_shape"]
    is_one_group = [length == own for length, own in zip(shape, group_shape, strict=True)]
    for axis, kept in parts(shape, group_shape):
        indices = np.arange(kept.start, kept.stop)
        changed = {name: args[name].take(indices, axis)}
        if name == "values":
            groups = indices[:: group_shape[axis]] // group_shape[axis]
            changed |= {own: args[own].take(groups, axis) for own in ("scales", "offsets")}
        yield Call(call.op, args | changed)
    for axis, kept in parts(shape, [1, 1]):
        if is_one_group[axis]:
            cut = args[name].take(kept, axis)
            lengths = tuple(map(min, group_shape, cut.shape))
            yield Call(call.op, args | {name: cut, "group_shape": lengths})
