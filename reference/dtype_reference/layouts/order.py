"""Where a packed layout puts each element of a matrix."""

import re
from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.layouts.known import PackedLayout
from dtype_reference.storage.sizes import natural

_LOOP = re.compile(r"(-?)(row|column|index)(?:%([1-9][0-9]{0,3}))?(?:/([1-9][0-9]{0,3}))?")


class Loop(NamedTuple):
    """It counts through `axis % modulus / divisor`."""

    axis: str
    modulus: int | None
    divisor: int
    is_backward: bool


def loops_of(layout: PackedLayout) -> list[Loop]:
    loops = []
    for text in layout.order:
        found = _LOOP.fullmatch(text)
        if not found:
            raise ValueError(f"{text!r} is not a part of an index, such as row/8 or column%8/2")
        sign, axis, modulus, divisor = found.groups()
        loops.append(Loop(axis, int(modulus) if modulus else None, int(divisor or 1), bool(sign)))
    return loops


def places(layout: PackedLayout, shape: tuple[int, ...]) -> tuple[Array, int]:
    """Each element's place in the stream, and how many places there are with the padding."""
    if len(shape) != 2:
        raise ValueError(f"expected a matrix [rows, columns], got the shape {shape}")
    rows, columns = map(natural, shape)
    lengths = {"row": rows, "column": columns, "index": rows * columns}
    # How far along the stream each row, each column or each flat index moves an element.
    moves: dict[str, Array] = {}
    count = 1
    for loop in reversed(loops_of(layout)):
        reach = loop.modulus or lengths[loop.axis]
        turns = (reach + loop.divisor - 1) // loop.divisor
        turn = np.arange(lengths[loop.axis]) % reach // loop.divisor
        if loop.is_backward:
            turn = turns - 1 - turn
        moves[loop.axis] = moves.get(loop.axis, 0) + turn * count
        count *= turns
    if "index" in moves:
        return moves["index"].reshape(shape), count
    return np.add.outer(moves["row"], moves["column"]), count
