"""Read and write the numbers that a ggml struct spreads over a block's bytes.

Blocks are an array [blocks, bytes], and the codes of some `Numbers` are [blocks, codes].

Each step handles the same few bits of many bytes, in all the blocks at once. A block is too short
for NumPy to loop over quickly, so codes are held in column-major order, and its loops run across
the blocks.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.formats.ggml_numbers import (
    Listed,
    Numbers,
    Part,
    Words,
    code_bits,
    codes_in_a_block,
    numbers_to_a_code,
)
from dtype_reference.formats.ggml_structs import Struct, field_start

_TRITS_IN_A_BYTE = 5


class _Bits(NamedTuple):
    """`width` bits of some codes, which each of those codes has at the same place in a byte."""

    codes: Array  # which of a block's codes
    bytes: Array  # the byte of the block for each
    width: int
    in_byte: int  # the lowest of these bits, in the byte
    in_code: int  # and in the code


def values_of(numbers: Numbers, codes: Array) -> Array:
    """What the codes stand for, in order: float64 from a table, and otherwise float32."""
    if numbers.codebook:
        entries = _entries(numbers).take(codes, axis=0)
        return entries.reshape(*codes.shape[:-1], entries.shape[-2] * entries.shape[-1])
    if numbers.table:
        return np.asarray(np.array(numbers.table, np.float64)[codes])
    stored = np.dtype(numbers.dtype)
    values = np.asarray(codes, f"u{stored.itemsize}").view(stored).astype(np.float32)
    if stored.kind == "f":
        # A NaN keeps its sign and loses its payload, as in a cast.
        return np.where(np.isnan(values), np.copysign(np.nan, values), values)
    values -= numbers.zero
    return values


def read_codes(struct: Struct, numbers: Numbers, blocks: Array) -> Array:
    """The codes, in the smallest unsigned type that holds them."""
    if numbers.trits:
        return _read_trits(struct, numbers, blocks)
    codes = np.zeros((len(blocks), codes_in_a_block(numbers)), _code_type(numbers), order="F")
    for bits in _bits(struct, numbers):
        own = (blocks[:, bits.bytes] >> bits.in_byte) & (2**bits.width - 1)
        codes[:, bits.codes] |= np.asarray(own, codes.dtype) * 2**bits.in_code
    return codes


def write_codes(struct: Struct, numbers: Numbers, blocks: Array, codes: Array) -> None:
    """Put the low bits of each code in their places, and leave the block's other bits alone."""
    if numbers.trits:
        _write_trits(struct, numbers, blocks, codes)
        return
    codes = np.asfortranarray(codes.astype(_code_type(numbers)))
    for bits in _bits(struct, numbers):
        mask = 2**bits.width - 1
        own = (codes[:, bits.codes] >> bits.in_code) & mask
        others = blocks[:, bits.bytes] & (0xFF - (mask << bits.in_byte))
        blocks[:, bits.bytes] = others | (own * 2**bits.in_byte)


def run_starts(struct: Struct, numbers: Numbers, part: Part) -> Array:
    """The bit of the block at which this part of each code starts. Bit 0 is byte 0's lowest."""
    runs = np.arange(codes_in_a_block(numbers))
    if isinstance(part, Listed):
        byte, shift = np.array(part.bytes), np.array(part.shifts)
    elif isinstance(part, Words):
        word, place = np.divmod(runs, len(part.shifts))
        byte, shift = part.start + word * part.size, np.take(part.shifts, place)
    else:
        layer, lane = np.divmod(part.first + runs, part.stride)
        full_bytes, shift = np.divmod(layer * part.width, 8)
        byte = full_bytes * part.stride + lane
    return np.asarray(8 * (field_start(struct, part.field) + byte) + shift)


def trit_places(struct: Struct, numbers: Numbers) -> tuple[Array, Array]:
    """The byte of the block that holds each trit, and which of that byte's digits it is."""
    places, digits = [], []
    for trits in numbers.trits:
        digit, lane = np.divmod(np.arange(trits.stride * trits.digits), trits.stride)
        places.append(field_start(struct, trits.field) + trits.start + lane)
        digits.append(digit)
    return np.concatenate(places), np.concatenate(digits)


def _entries(numbers: Numbers) -> Array:
    """The numbers of each entry of the codebook, as [codes, numbers]."""
    characters = np.frombuffer("".join(numbers.codebook).encode(), np.uint8)
    digits = characters.reshape(len(numbers.codebook), numbers_to_a_code(numbers)) - ord("0")
    return np.asarray(np.array(numbers.table, np.float64)[digits])


def _code_type(numbers: Numbers) -> np.dtype[np.generic]:
    return np.min_scalar_type(2 ** code_bits(numbers) - 1)


def _bits(struct: Struct, numbers: Numbers) -> Iterator[_Bits]:
    """All the bits of the codes. A run that crosses into the next byte is cut there."""
    part_start = 0
    for part in numbers.parts:
        first_bytes, shifts = np.divmod(run_starts(struct, numbers, part), 8)
        for shift in set(shifts.tolist()):
            codes = np.flatnonzero(shifts == shift)
            end = shift + part.width
            for byte_start in range(0, end, 8):
                low, high = max(shift, byte_start), min(end, byte_start + 8)
                yield _Bits(
                    codes,
                    bytes=first_bytes[codes] + byte_start // 8,
                    width=high - low,
                    in_byte=low - byte_start,
                    in_code=part_start + low - shift,
                )
        part_start += part.width


def _read_trits(struct: Struct, numbers: Numbers, blocks: Array) -> Array:
    places, digits = trit_places(struct, numbers)
    # Each multiplication by 3 moves one digit over the point, which lies above bit 7.
    fractions = (blocks[:, places] * (3**digits).astype(np.uint16)) & 0xFF
    return np.asarray(fractions * 3 // 256, np.uint8)


def _write_trits(struct: Struct, numbers: Numbers, blocks: Array, codes: Array) -> None:
    places, digits = trit_places(struct, numbers)
    codes = np.asfortranarray(codes.astype(np.uint8))
    sums = np.zeros(blocks.shape, np.uint8, order="F")
    for digit in range(_TRITS_IN_A_BYTE):
        own = digits == digit
        sums[:, places[own]] += codes[:, own] * 3 ** (_TRITS_IN_A_BYTE - 1 - digit)
    used = np.unique(places)
    # Rounded up, as reading rounds down.
    blocks[:, used] = np.ceil(sums[:, used] * 256.0 / 3**_TRITS_IN_A_BYTE)
