"""Smaller views that may show the same fault."""

from collections.abc import Iterator

from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    """Half of the view along one axis, in as little of the memory as it reaches."""
    args = call.args
    for axis, length in enumerate(args["shape"]):
        for first, end in ((0, length // 2), (length // 2, length)) if length > 3 else ():
            shape = (*args["shape"][:axis], end - first, *args["shape"][axis + 1 :])
            start = args["start"] + first * args["strides"][axis]
            reaches = [(n - 1) * stride for n, stride in zip(shape, args["strides"], strict=True)]
            lowest = start + sum(min(reach, 0) for reach in reaches)
            highest = start + sum(max(reach, 0) for reach in reaches)
            kept = lowest - lowest % 8  # so that the view keeps its alignment
            memory = args["memory"][kept : highest + 1]
            yield Call(call.op, args | {"memory": memory, "shape": shape, "start": start - kept})
