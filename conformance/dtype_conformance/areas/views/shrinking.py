"""Smaller views that may show the same fault."""

from collections.abc import Iterator

from dtype_conformance.areas.tensors.shrinking import parts
from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    """Part of the view along one axis, in as little of the memory as it reaches."""
    args = call.args
    for axis, kept in parts(args["shape"], [1] * len(args["shape"])):
        if args["shape"][axis] < 4:  # the stride should still matter
            continue
        shape = (*args["shape"][:axis], len(kept), *args["shape"][axis + 1 :])
        start = args["start"] + kept.start * args["strides"][axis]
        reaches = [(n - 1) * stride for n, stride in zip(shape, args["strides"], strict=True)]
        lowest = start + sum(min(reach, 0) for reach in reaches)
        highest = start + sum(max(reach, 0) for reach in reaches)
        first = lowest - lowest % 8  # so that the view keeps its alignment
        memory = args["memory"][first : highest + 1].copy()
        yield Call(call.op, args | {"memory": memory, "shape": shape, "start": start - first})
