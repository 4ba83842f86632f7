"""A tensor as a matrix of numbers, whatever its format. Its last axis runs along a row."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.reading.precision import Precision
from dtype_conformance.audit.reading.stored import (
    PIECE,
    as_slice,
    numbers,
    read_box,
    spans,
    swapped_nibbles,
    widened,
)
from dtype_reference.dtypes import Array, lookup
from dtype_reference.files import Entry
from dtype_reference.files.safetensors import TYPES
from dtype_spec.calls import Call


class Decoded(NamedTuple):
    values: Array
    floor: Array | float = 0  # the RMS error that the stored scales leave, whatever the weights
    reserved: Array | None = None  # the elements with a code that no encoder may write
    codes: Array | None = None  # what is stored, where a stored zero is not the value zero


class Repair(NamedTuple):
    """A tensor as it would read if one fault were undone."""

    cause: str
    how: str
    tensor: "Tensor"


# For the flat index of a scale, the index at which a faulty converter has put it.
Move = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]
    precision: Precision | None  # None if each element is a number on its own

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def columns(self) -> int:
        is_vector = not self.precision and self.size == max(self.shape, default=1)
        return self.size if is_vector else self.shape[-1]

    @property
    def rows(self) -> int:
        return self.size // self.columns if self.size else 0

    @property
    def source_name(self) -> str:
        """What it would be called if it were not quantised."""
        return self.name

    def pieces(self) -> Iterator[tuple[range, range]]:
        """Boxes that cover it in order. Only a very long row is cut."""
        if self.size:
            for rows in spans(range(self.rows), max(PIECE // self.columns, 1)):
                for columns in spans(range(self.columns), PIECE):
                    yield rows, columns

    def decode(self, rows: range, columns: range) -> Decoded:
        raise NotImplementedError

    def read(self, rows: range, columns: range) -> Array:
        """A box of its values, which may be narrow and of many rows."""
        step = max(PIECE // self.columns, 1)
        parts = [self.decode(some, columns).values for some in spans(rows, step)]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(parts)

    def repairs(self) -> Iterator[Repair]:
        return iter(())

    def call(self, rows: range, columns: range) -> Call | None:
        """What asks an implementation to decode a piece, if an operation does that."""
        return None


@dataclass(frozen=True, eq=False)
class Plain(Tensor):
    entry: Entry
    edit: Callable[[Array], Array] | None = None  # of the bytes, in a repair

    def decode(self, rows: range, columns: range) -> Decoded:
        values = self.read(rows, columns)
        return Decoded(values, reserved=values > 1 if self.dtype == "bool" else None)

    def read(self, rows: range, columns: range) -> Array:
        bits = lookup(self.dtype).bits
        wide = widened(columns, 8 // math.gcd(bits, 8))
        span = range(wide.start * bits // 8, wide.stop * bits // 8)
        data = read_box(self.entry, self.columns * bits // 8, rows, span)
        values = numbers(self.dtype, self.edit(data) if self.edit else data)
        return values[:, as_slice(columns, wide.start)]

    def repairs(self) -> Iterator[Repair]:
        bits = lookup(self.dtype).bits
        for other in same_width(self.dtype):
            yield Repair("other-dtype", f"its bits are {other}", replace(self, dtype=other))

        def reversed_bytes(data: Array) -> Array:
            return np.ascontiguousarray(data).view(f"u{bits // 8}").byteswap().view(np.uint8)

        if bits > 8:
            yield Repair("other-dtype", "it is big-endian", replace(self, edit=reversed_bytes))
        if bits == 4:
            yield Repair("swapped-nibbles", "", replace(self, edit=swapped_nibbles))


def same_width(dtype: str) -> list[str]:
    others = (name for name in TYPES.values() if name not in (dtype, "bool"))
    return [name for name in others if lookup(name).bits == lookup(dtype).bits]


def scale_moves(rows: int, columns: int) -> Iterator[tuple[str, str, Move]]:
    """The ways in which a matrix of scales gets misplaced, each with its cause and some words."""
    count = rows * columns

    def shifted(distance: int) -> Move:
        return lambda index: (index + distance) % count

    def transposed(height: int, width: int) -> Move:
        return lambda index: index % width * height + index // width

    for distance, unit in {columns: "row", 1: "block"}.items():
        if distance < count:
            yield "shifted-scales", f"each lies one {unit} late", shifted(distance)
            yield "shifted-scales", f"each lies one {unit} early", shifted(-distance)
    if rows > 1 and columns > 1:
        yield "transposed-scales", "", transposed(rows, columns)
        yield "transposed-scales", "", transposed(columns, rows)
