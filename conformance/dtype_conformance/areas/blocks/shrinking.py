"""Smaller calls that may show the same fault."""

import math
from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.planning.shapes import TILE
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call, Values


def smaller(call: Call) -> Iterator[Call]:
    """Half of the rows, or half of the blocks, or one block with fewer numbers."""
    size = block_size(call.args["dtype"])
    changes = _fewer_bytes if "data" in call.args else _fewer_blocks
    return (Call(call.op, call.args | change) for change in changes(call.args, size))


def _fewer_bytes(args: Values, size: int) -> Iterator[Values]:
    count = args["count"] // size
    for half in _halves(count):
        blocks = np.frombuffer(args["data"], np.uint8).reshape(count, -1)[half]
        yield {"data": blocks.tobytes(), "count": len(blocks) * size}


def _fewer_blocks(args: Values, size: int) -> Iterator[Values]:
    # How many columns each array has for a block.
    widths = {"reals": size} if "reals" in args else {"codes": size, "scales": 1}
    rows, columns = args["reals" if "reals" in args else "codes"].shape
    for half in _halves(rows):
        yield {name: args[name][half].copy() for name in widths}
    for half in _halves(math.ceil(columns / size)):
        kept = {name: slice(half.start * n, half.stop * n) for name, n in widths.items()}
        yield {name: args[name][:, own].copy() for name, own in kept.items()}
    if "reals" in args and rows == 1 and columns <= size:
        yield from ({"reals": reals} for reals in _with_more_zeros(args["reals"]))


def _halves(count: int) -> list[slice]:
    """A long axis is cut between tiles, so that a kernel still takes the parts, and a tail stays.

    Most faults show everywhere, so the first tile comes before the halves.
    """
    if count <= TILE:
        return [slice(0, count // 2), slice(count // 2, count)] if count > 1 else []
    middle = max(count // 2 // TILE, 1) * TILE
    halves = [slice(0, middle), slice(middle, count)]
    return [slice(0, TILE), *halves] if middle > TILE else halves


def _with_more_zeros(reals: Array) -> Iterator[Array]:
    """The least and the greatest number stay, as the scale follows from them."""
    others = np.setdiff1d(np.flatnonzero(reals), [reals.argmin(), reals.argmax()])
    for part in (others, *np.array_split(others, 2), *np.array_split(others, 4)):
        if part.size:
            fewer = reals.copy()
            fewer.flat[part] = 0
            yield fewer
