"""Smaller tensors that may show the same fault."""

from collections.abc import Iterator, Sequence

import numpy as np

from dtype_conformance.planning.shapes import TILE
from dtype_spec.calls import Call


def parts(shape: Sequence[int], units: Sequence[int]) -> Iterator[tuple[int, range]]:
    """An axis, and the indices to keep of it. An axis is cut only at a multiple of its unit.

    Most faults show everywhere, so the first tile of each long axis comes before the halves.
    """
    longest_first = sorted(range(len(shape)), key=lambda axis: -shape[axis])
    for axis in longest_first:
        tile = -(-TILE // units[axis]) * units[axis]
        if shape[axis] > 2 * tile:
            yield axis, range(tile)
    for axis, (length, unit) in enumerate(zip(shape, units, strict=True)):
        middle = -(-length // (2 * unit)) * unit
        if middle < length:
            yield axis, range(middle)
            yield axis, range(middle, length)


def smaller(call: Call) -> Iterator[Call]:
    """Part of the tensor along one axis. The quantised axis keeps two scales, and whole groups."""
    args = call.args
    name = "reals" if "reals" in args else "values"
    shape, block_size = args[name].shape, args["block_size"]
    quantized_axis = args["axis"] % len(shape)
    units = [1] * len(shape)
    units[quantized_axis] = block_size or 1
    for axis, kept in parts(shape, units):
        indices = np.arange(kept.start, kept.stop)
        groups = indices[:: units[axis]] // units[axis]
        if axis == quantized_axis and groups.size < 2:
            continue
        changed = {name: args[name].take(indices, axis)}
        if block_size or axis == quantized_axis:
            for part in "scales", "zero_points":
                changed[part] = args[part].take(groups, axis if block_size else 0)
        yield Call(call.op, args | changed)
