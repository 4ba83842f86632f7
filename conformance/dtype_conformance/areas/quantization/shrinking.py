"""Shorter tensors that may show the same fault."""

from collections.abc import Iterator

from dtype_conformance.areas.quantization.tensors import elements_of, with_elements
from dtype_conformance.planning.shapes import TILE
from dtype_spec.calls import Call


def smaller(call: Call) -> Iterator[Call]:
    """The tensor's end, with no more than a tile before it, or else one of its halves.

    Each keeps the ends of the range, without which the scale would be another, or none would fit.
    """
    elements = elements_of(call)
    if elements.size <= 2 * TILE:
        return
    ends = elements.min(), elements.max()
    middle = elements.size // (2 * TILE) * TILE
    last_tile = (elements.size // TILE - 1) * TILE
    for kept in elements[last_tile:], elements[:middle], elements[middle:]:
        shorter = kept.copy()
        if (shorter.min(), shorter.max()) != ends:
            shorter[-2:] = ends
        yield Call(call.op, call.args | with_elements(call, shorter))
