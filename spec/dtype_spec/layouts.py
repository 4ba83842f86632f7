"""A packed layout as an argument. An implementation sees its name, and the reference its order."""

from itertools import pairwise
from typing import Any

from dtype_reference.layouts.known import PackedLayout
from dtype_reference.layouts.order import loops_of
from dtype_spec.values import Text

MAX_TILE = 1024


class DeclaredLayout(str):
    """The name of a layout from a user's spec file, which carries what the file says of it."""

    definition: PackedLayout


def declared(name: str, definition: PackedLayout) -> DeclaredLayout:
    """Raises `ValueError` unless the layout gives each element of any matrix one place."""
    if not 1 <= definition.bits <= 32:
        raise ValueError("`bits` must be from 1 to 32")
    if not abs(definition.offset) < 2**definition.bits - 1 and definition.offset:
        raise ValueError("`offset` leaves room for fewer than two codes")
    if not 0 <= (definition.padding or 0) < 2**definition.bits:
        raise ValueError(f"`padding` does not fit {definition.bits} bits")
    try:
        _check_order(definition)
    except ValueError as error:
        raise ValueError(f"`order`: {error}") from None
    layout = DeclaredLayout(name)
    layout.definition = definition
    return layout


def _check_order(definition: PackedLayout) -> None:
    loops = loops_of(definition)
    axes = {loop.axis for loop in loops}
    if axes not in ({"row", "column"}, {"index"}):
        raise ValueError("it must have both the row and the column, or else only the index")
    for axis in sorted(axes):
        own = sorted((loop for loop in loops if loop.axis == axis), key=lambda loop: loop.divisor)
        is_chain = own[0].divisor == 1 and own[-1].modulus is None
        for low, high in pairwise(own):
            is_chain &= low.modulus == high.divisor > low.divisor and not high.divisor % low.divisor
        if not is_chain:
            raise ValueError(
                f"it must have each part of the {axis} once, as {axis}/8 and {axis}%8 do"
            )
        if own[-1].divisor > MAX_TILE:
            raise ValueError(f"a divisor may be {MAX_TILE} at most")


class LayoutName(Text):
    name = "a layout's name"

    def load(self, raw: object, dtype: str) -> str:
        if isinstance(raw, dict) and raw.keys() == {"name", "definition"}:
            bits, order, offset, padding = raw["definition"]
            return declared(raw["name"], PackedLayout(bits, tuple(order), offset, padding))
        return raw if isinstance(raw, DeclaredLayout) else self.accept(raw, dtype)

    def literal(self, value: str) -> str:
        return str(value)

    def binary(self, value: str) -> Any:
        if isinstance(value, DeclaredLayout):
            bits, order, offset, padding, _ = value.definition
            return {"name": str(value), "definition": [bits, order, offset, padding]}
        return value


def definition_of(layout: str) -> str | PackedLayout:
    """What the reference's functions take."""
    return layout.definition if isinstance(layout, DeclaredLayout) else layout


LAYOUT = LayoutName()
