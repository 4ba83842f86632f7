"""A quantised matrix of a safetensors checkpoint, whose codes and scales are tensors apart."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dtype_conformance.audit.reading.precision import ROUNDING
from dtype_conformance.audit.reading.stored import (
    as_slice,
    code_values,
    numbers,
    read_box,
    read_runs,
    swapped_nibbles,
    unpack_rows,
    widened,
)
from dtype_conformance.audit.reading.tensors import (
    Decoded,
    Move,
    Repair,
    Tensor,
    same_width,
    scale_moves,
)
from dtype_reference import unpack_layout
from dtype_reference.dtypes import Array, lookup
from dtype_reference.files import Entry
from dtype_reference.layouts.known import PACKED_LAYOUTS
from dtype_spec.calls import Call
from dtype_spec.schemes import Part, Scheme

# Libraries clamp a scale to about 1e-7, and one in float16 can be no finer.
LEAST_ERROR = 1e-6


@dataclass(frozen=True, eq=False)
class Matrix:
    """One stored part of a quantised tensor, read as [outputs, inputs] or [outputs, groups]."""

    entry: Entry
    part: Part
    dtype: str  # of an element
    edit: Callable[[Array], Array] | None = None  # of the bytes, in a repair
    move: Move | None = None  # of the elements, in a repair

    @property
    def bits(self) -> int:
        return lookup(self.dtype).bits

    @property
    def word_bytes(self) -> int:
        return self.entry.size // math.prod(self.entry.shape)

    @property
    def stored_shape(self) -> tuple[int, int]:
        width = math.prod(self.entry.shape[-self.part.row_axes :])
        return math.prod(self.entry.shape) // width, width

    @property
    def shape(self) -> tuple[int, int]:
        """With any codes that pad the last word."""
        rows, columns = self.stored_shape[::-1] if self.part.transposed else self.stored_shape
        if self.part.packed == "outputs":
            rows = rows * 8 * self.word_bytes // self.bits
        if self.part.packed == "inputs":
            columns = columns * 8 * self.word_bytes // self.bits
        return rows, columns

    def read(self, rows: range) -> Array:
        if self.part.packed or self.bits == 8:
            return np.asarray(code_values(self.dtype).take(self.codes(rows)))
        return numbers(self.dtype, self._words(rows).view(np.uint8)).astype(np.float32)

    def codes(self, rows: range) -> Array:
        if self.part.packed != "outputs":
            return self._unpacked(self._words(rows))
        word_bits = 8 * self.word_bytes
        wide = widened(rows, word_bits)
        last = min(wide.stop * self.bits // word_bits, math.ceil(self._bit_rows / word_bits))
        words = self._words(range(wide.start * self.bits // word_bits, last))
        return self._unpacked(words.T).T[as_slice(rows, wide.start)]

    @property
    def _bit_rows(self) -> int:
        return self.shape[0] * self.bits

    def _words(self, rows: range) -> Array:
        height, width = self.stored_shape
        size = self.word_bytes
        box = (range(height), rows) if self.part.transposed else (rows, range(width))
        if self.move:
            indices = np.add.outer(np.array(box[0]) * width, np.array(box[1]))
            data = read_runs(self.entry, self.move(indices.ravel()) * size, size)
            data = data.reshape(len(indices), -1)
        else:
            span = range(box[1].start * size, box[1].stop * size)
            data = read_box(self.entry, width * size, box[0], span)
        words = (self.edit(data) if self.edit else data).view(f"u{size}")
        return np.ascontiguousarray(words.T if self.part.transposed else words)

    def _unpacked(self, words: Array) -> Array:
        data = np.ascontiguousarray(words).view(np.uint8)
        if not self.part.layout:
            return unpack_rows(self.bits, data)
        layout = PACKED_LAYOUTS[self.part.layout]._replace(bits=self.bits)
        return unpack_layout(layout, data.tobytes(), (len(data), data.shape[1] * 8 // self.bits))


@dataclass(frozen=True, eq=False)
class Grouped(Tensor):
    scheme: Scheme
    codes: Matrix
    scales: Matrix
    zeros: Matrix | None
    offsets: Matrix | None
    zero: int  # is subtracted from each code, beside any of `zeros`
    divisor: float
    tile_rows: int  # that share a scale
    groups: Array  # the column of `scales` for each column
    floor: float
    floor_in_scales: float  # where the weights along a row do not tell what their scale must be

    @property
    def source_name(self) -> str:
        return self.name.removesuffix(self.scheme.codes.suffix) + self.scheme.source_suffix

    def decode(self, rows: range, columns: range) -> Decoded:
        tiles = np.array(rows) // self.tile_rows
        groups = self.groups[as_slice(columns)]

        def spread(matrix: Matrix) -> Array:
            own = matrix.read(range(tiles[0], tiles[-1] + 1))
            return np.asarray(own[tiles - tiles[0]].take(groups, axis=1))

        scales = spread(self.scales) / np.float32(self.divisor)
        codes = self.codes.read(rows)[:, as_slice(columns)]
        values = codes - self.zero
        if self.zeros:
            values -= spread(self.zeros)
        values *= scales
        if self.offsets:
            values += spread(self.offsets)
        in_scales = np.abs(scales) * self.floor_in_scales if self.floor_in_scales else 0
        return Decoded(values, in_scales + self.floor, codes=codes)

    def call(self, rows: range, columns: range) -> Call | None:
        format = self.scheme.format
        if not format or len(columns) != self.columns:
            return None
        args = {"codes": self.codes.codes(rows), "scales": self.scales.codes(rows)}
        tensor_scale = np.float32(1 / self.divisor)
        return Call("block_decode", {"dtype": format, **args, "tensor_scale": tensor_scale})

    def repairs(self) -> Iterator[Repair]:
        swapped = replace(self.codes, edit=swapped_nibbles)
        yield Repair("swapped-nibbles", "", replace(self, codes=swapped))
        if self.zeros and self.zeros.part.packed:
            zeros = replace(self.zeros, edit=swapped_nibbles)
            yield Repair("swapped-nibbles", "", replace(self, codes=swapped, zeros=zeros))
        for cause, how, move in scale_moves(*self.scales.stored_shape):
            moved = replace(self, scales=replace(self.scales, move=move))
            yield Repair(cause, how, moved)
            if self.offsets:
                yield Repair(cause, how, replace(moved, offsets=replace(self.offsets, move=move)))
        if lookup(self.codes.dtype).kind != "float":
            for steps, how in (
                (-1, "each value is one step low"),
                (1, "each value is one step high"),
            ):
                yield Repair("zero-point", how, replace(self, zero=self.zero + steps))
        for other in same_width(self.codes.dtype) if self.codes.bits in (4, 8) else ():
            codes = replace(self.codes, dtype=other)
            yield Repair("other-dtype", f"its codes are {other}", replace(self, codes=codes))
        if self.zero:
            signed = replace(self, codes=replace(self.codes, dtype=f"int{self.codes.bits}"), zero=0)
            yield Repair("other-dtype", "its codes are two's complement", signed)
        for other in same_width(self.scales.dtype):
            scales = replace(self.scales, dtype=other)
            yield Repair("other-dtype", f"its scales are {other}", replace(self, scales=scales))


@dataclass(frozen=True, eq=False)
class Flattened(Tensor):
    """bitsandbytes's four bits: its blocks run on from one row into the next."""

    codes: Matrix
    scales: Matrix  # a column
    codebook: Array
    block_size: int
    nested: "Nested | None"

    def decode(self, rows: range, columns: range) -> Decoded:
        flat = range(rows.start * self.columns, rows.stop * self.columns)
        wide = widened(flat, self.block_size)
        blocks = range(wide.start // self.block_size, wide.stop // self.block_size)
        entry = self.codes.entry
        span = range(wide.start // 2, min(wide.stop // 2, entry.size))
        data = read_box(entry, entry.size, range(1), span)
        data = self.codes.edit(data) if self.codes.edit else data
        codes = unpack_layout(self.codes.part.layout, data.tobytes(), (1, 2 * len(span)))[0]

        def cut(run: Array) -> Array:
            own = run[as_slice(flat, wide.start)]
            return own.reshape(len(rows), -1)[:, as_slice(columns)]

        scales = self.scales.read(blocks).ravel()
        floors = np.full_like(scales, LEAST_ERROR)
        if self.nested:
            scales, floors = self.nested.decode(scales, blocks)
        if self.columns % self.block_size:
            floors += np.abs(scales) * ROUNDING * np.diff(np.sort(self.codebook)).mean()
        values = cut(self.codebook.take(codes)) * cut(scales.repeat(self.block_size))
        return Decoded(values, cut(floors.repeat(self.block_size)))

    def repairs(self) -> Iterator[Repair]:
        swapped = replace(self.codes, edit=swapped_nibbles)
        yield Repair("swapped-nibbles", "", replace(self, codes=swapped))
        is_aligned = self.columns % self.block_size == 0
        rows = self.rows if is_aligned else 1
        for cause, how, move in scale_moves(rows, self.scales.shape[0] // rows):
            yield Repair(cause, how, replace(self, scales=replace(self.scales, move=move)))


@dataclass(frozen=True, eq=False)
class Nested:
    """Scales that are themselves quantised, in blocks of their own."""

    scales: Matrix  # a column
    codebook: Array
    block_size: int
    offset: float

    def decode(self, codes: Array, blocks: range) -> tuple[Array, Array]:
        """The scales of these blocks, and the error that their rounding gives to a weight."""
        outer = np.array(blocks) // self.block_size
        factors = self.scales.read(range(outer[0], outer[-1] + 1)).ravel()[outer - outer[0]]
        indices = codes.astype(np.intp)
        steps = np.abs(np.gradient(self.codebook)[indices] * factors)
        scales = self.codebook[indices] * factors + np.float32(self.offset)
        return scales, steps * ROUNDING / 2 + LEAST_ERROR
