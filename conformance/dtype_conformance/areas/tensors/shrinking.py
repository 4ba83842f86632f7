"""Smaller tensors that may show the same fault."""

from collections.abc import Iterator

import numpy as np

from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    """Half of the tensor along one axis. The quantised axis keeps two scales, and whole groups."""
    args = call.args
    name = "reals" if "reals" in args else "values"
    shape, block_size = args[name].shape, args["block_size"]
    for axis, length in enumerate(shape):
        is_quantized = axis == args["axis"] % len(shape)
        size = block_size if is_quantized and block_size else 1
        count = -(-length // size)
        for half in np.array_split(np.arange(count), 2) if count >= 2 + 2 * is_quantized else ():
            indices = np.arange(half[0] * size, min((half[-1] + 1) * size, length))
            parts = {name: args[name].take(indices, axis)}
            if block_size or is_quantized:
                own_axis = axis if block_size else 0
                parts |= {p: args[p].take(half, own_axis) for p in ("scales", "zero_points")}
            yield Call(call.op, args | parts)
