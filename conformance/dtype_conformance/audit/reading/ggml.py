"""A tensor of one of ggml's block types. All that is said of a type is read from its struct."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from dtype_conformance.audit.reading import precision
from dtype_conformance.audit.reading.precision import Precision
from dtype_conformance.audit.reading.stored import (
    as_slice,
    numbers,
    read_box,
    read_runs,
    swapped_nibbles,
    widened,
)
from dtype_conformance.audit.reading.tensors import Decoded, Move, Repair, Tensor, scale_moves
from dtype_reference import ggml_decode, nbytes
from dtype_reference.dtypes import Array, lookup_any, struct_of
from dtype_reference.files import Entry
from dtype_reference.formats.ggml_structs import STRUCTS, field_start
from dtype_reference.ggml.decoding import product
from dtype_reference.ggml.fields import read_codes, values_of, write_codes
from dtype_spec.calls import Call

# Changes blocks [blocks, bytes] in place. It is given their indices in the tensor too.
Edit = Callable[[Array, Array], None]

# Codes that ggml's decoders take and its encoders never write: a fourth trit, and scales that
# are NaN or negative in the OCP's formats.
_RESERVED_QUANTS = {"ggml_tq2_0": 3}
_LEAST_RESERVED_SCALE = {"ggml_mxfp4": 0xFF, "ggml_nvfp4": 0x7F}
_SCALE_FIELDS, _OFFSET_FIELDS = ("d", "e"), ("m", "dmin")


@dataclass(frozen=True, eq=False)
class Ggml(Tensor):
    entry: Entry
    edit: Edit | None = None  # in a repair
    steps_off: int = 0  # in a repair, what is added to each quant

    def decode(self, rows: range, columns: range) -> Decoded:
        struct = struct_of(self.dtype)
        size = struct.quants.length
        wide = widened(columns, size)
        blocks = self._blocks(rows, wide)
        if self.edit:
            blocks = blocks.copy()
            starts = np.add.outer(np.array(rows) * self.columns, np.array(wide[::size]))
            self.edit(blocks, starts.ravel() // size)
        values = ggml_decode(self.dtype, blocks, len(blocks) * size)
        if self.steps_off:
            steps = product(struct, struct.scales, blocks).ravel()
            values += self.steps_off * steps.repeat(values.size // steps.size)

        def cut(flat: Array) -> Array:
            return flat.reshape(len(rows), -1)[:, as_slice(columns, wide.start)]

        reserved = _reserved(self.dtype, blocks)
        return Decoded(cut(values), _floor(self.dtype), None if reserved is None else cut(reserved))

    def _blocks(self, rows: range, columns: range) -> Array:
        span = range(nbytes(self.dtype, columns.start), nbytes(self.dtype, columns.stop))
        data = read_box(self.entry, nbytes(self.dtype, self.columns), rows, span)
        return data.reshape(-1, _block_bytes(self.dtype))

    def call(self, rows: range, columns: range) -> Call:
        data, count = self._blocks(rows, columns).tobytes(), len(rows) * len(columns)
        return Call("ggml_decode", {"dtype": self.dtype, "data": data, "count": count})

    def repairs(self) -> Iterator[Repair]:
        struct = struct_of(self.dtype)
        quants = self._bytes_of(("qs", "ql"))
        # A fault of the scales may have reached the offsets too.
        scale_places = {self._bytes_of(_SCALE_FIELDS + extra) for extra in ((), _OFFSET_FIELDS)}
        top_bits = 0x80 if lookup_any(self.dtype).bits == 8 else 0x88

        def edited(cause: str, how: str, edit: Edit) -> Repair:
            return Repair(cause, how, replace(self, edit=edit))

        yield edited("swapped-nibbles", "", _changing(quants, swapped_nibbles))
        for cause, how, move in scale_moves(self.rows, self.columns // struct.quants.length):
            for places in sorted(scale_places):
                yield edited(cause, how, self._moving(places, move))
        for steps, how in (1, "each value is one step low"), (-1, "each value is one step high"):
            if struct.quants.table:
                yield edited("zero-point", how, self._recoding(steps))
            else:
                yield Repair("zero-point", how, replace(self, steps_off=steps))
        flip = _changing(quants, lambda data: data ^ top_bits)
        yield edited("other-dtype", "the top bit of its codes is flipped", flip)
        for places in sorted(scale_places) if struct.scales[0].dtype == "float16" else ():
            yield edited("other-dtype", "its scales are bfloat16", _changing(places, _to_float16))
        for other, its in STRUCTS.items():
            is_alike = its.fields == struct.fields and its.quants.length == struct.quants.length
            if is_alike and other != self.dtype:
                yield Repair("other-dtype", f"its bits are {other}", replace(self, dtype=other))

    def _bytes_of(self, fields: tuple[str, ...]) -> tuple[int, ...]:
        struct = struct_of(self.dtype)
        own = (field for field in fields if field in struct.fields)
        return tuple(field_start(struct, f) + byte for f in own for byte in range(struct.fields[f]))

    def _moving(self, places: tuple[int, ...], move: Move) -> Edit:
        def edit(blocks: Array, indices: Array) -> None:
            size = _block_bytes(self.dtype)
            others = read_runs(self.entry, move(indices) * size, size)
            blocks[:, list(places)] = others[:, list(places)]

        return edit

    def _recoding(self, steps: int) -> Edit:
        def edit(blocks: Array, _: Array) -> None:
            struct, last_code = struct_of(self.dtype), 2 ** lookup_any(self.dtype).bits - 1
            codes = read_codes(struct, struct.quants, blocks).astype(np.int64) + steps
            write_codes(struct, struct.quants, blocks, codes.clip(0, last_code))

        return edit


def _changing(places: tuple[int, ...], change: Callable[[Array], Array]) -> Edit:
    def edit(blocks: Array, _: Array) -> None:
        blocks[:, list(places)] = change(blocks[:, list(places)])

    return edit


def _to_float16(data: Array) -> Array:
    return numbers("bfloat16", data).astype(np.float16).view(np.uint8)


def ggml_tensor(entry: Entry, dtype: str, is_calibrated: bool) -> Ggml:
    own = _precision(dtype)
    if is_calibrated:
        own = own._replace(encoder="weighs")
    return Ggml(entry.name, dtype, entry.shape or (1,), own, entry)


def _block_bytes(dtype: str) -> int:
    return sum(struct_of(dtype).fields.values())


@cache
def _precision(dtype: str) -> Precision:
    struct = struct_of(dtype)
    quants, code_count = struct.quants, 2 ** lookup_any(dtype).bits
    block = quants.length
    group = block // struct.scales[-1].length
    numbers_to_a_code = values_of(quants, np.zeros((1, 1), np.uint8)).size
    if numbers_to_a_code > 1 or code_count == 2:
        return precision.for_vectors(8 * _block_bytes(dtype) / block, block)
    if struct.added or struct.subtracted:
        return precision.for_offsets(code_count, group, block)
    if quants.trits or dtype in _RESERVED_QUANTS:
        code_count = 3
    levels = values_of(quants, np.arange(code_count))
    # A scale with a sign puts the largest weight at whichever end of the levels is further out.
    if -levels.min() > levels.max():
        levels = -levels
    return precision.for_levels(levels, group, block, power_of_two="e" in struct.fields)


@cache
def _floor(dtype: str) -> float:
    """A block's scale has a least value, under which its weights are lost."""
    struct = struct_of(dtype)
    first, *others = struct.scales
    least = min(filter(None, first.table), default=2.0**-24)
    every_byte = np.arange(256, dtype=np.uint8).repeat(_block_bytes(dtype)).reshape(256, -1)
    factors = (product(struct, (own,), every_byte) for own in (struct.quants, *others))
    return 0.1 * least * math.prod(float(np.abs(factor).max()) for factor in factors)


def _reserved(dtype: str, blocks: Array) -> Array | None:
    struct = struct_of(dtype)
    if dtype in _RESERVED_QUANTS:
        return np.asarray(read_codes(struct, struct.quants, blocks) == _RESERVED_QUANTS[dtype])
    if dtype in _LEAST_RESERVED_SCALE:
        marks = read_codes(struct, struct.scales[0], blocks) >= _LEAST_RESERVED_SCALE[dtype]
        return np.asarray(marks.repeat(struct.quants.length // marks.shape[1], axis=1))
    return None
