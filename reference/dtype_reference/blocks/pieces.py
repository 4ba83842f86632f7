"""Long arrays are worked in pieces, so that the working arrays stay small beside the result."""

import math
from collections.abc import Iterator
from itertools import pairwise

# The elements in a piece. A power of two would crowd its rows into few lines of the cache.
PIECE = 250_000


def pieces(count: int, item_size: int = 1, least: int = PIECE) -> Iterator[slice]:
    """Cut `count` items of `item_size` elements into pieces of `least` elements or a few more.

    The last piece also takes what is left over, so only a short array has a shorter piece.
    """
    step = math.ceil(least / max(item_size, 1))
    cuts = range(step, count - step + 1, step)
    return (slice(start, stop) for start, stop in pairwise([0, *cuts, count]))


def tiles(
    rows: int, columns: int, item_size: int = 1, least: int = PIECE
) -> Iterator[tuple[slice, slice]]:
    """The pieces of a matrix: some whole rows, or a part of one long row."""
    for down in pieces(rows, columns * item_size, least):
        for across in pieces(columns, item_size, least):
            yield down, across
