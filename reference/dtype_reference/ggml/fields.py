"""Read and write the numbers that a ggml struct spreads over a block's bytes.

Blocks are an array [blocks, bytes], and the codes of some `Numbers` are [blocks, length].
"""

import numpy as np

from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array
from dtype_reference.formats.ggml_structs import Listed, Numbers, Packed, Struct, field_start

_TRITS_IN_A_BYTE = 5


def values_of(numbers: Numbers, codes: Array) -> Array:
    """What the codes stand for, as float64."""
    if numbers.table:
        return np.asarray(np.take(numbers.table, codes))
    return decode(numbers.dtype, codes) - numbers.zero


def read_codes(struct: Struct, numbers: Numbers, blocks: Array) -> Array:
    if numbers.trits:
        places, digits = trit_places(struct, numbers)
        # Each multiplication by 3 moves one digit over the point, which lies above bit 7.
        fractions = blocks[:, places] * 3**digits % 256
        return np.asarray(fractions * 3 // 256)
    places = bit_places(struct, numbers)
    bits = np.unpackbits(blocks, axis=1, bitorder="little")[:, places]
    return np.asarray(bits @ _weights(places))


def write_codes(struct: Struct, numbers: Numbers, blocks: Array, codes: Array) -> None:
    if numbers.trits:
        places, digits = trit_places(struct, numbers)
        sums = np.zeros(blocks.shape, int)
        np.add.at(sums.T, places, (codes * 3 ** (_TRITS_IN_A_BYTE - 1 - digits)).T)
        # Rounded up, as reading rounds down.
        blocks[:, places] = np.ceil(sums[:, places] * 256 / 3**_TRITS_IN_A_BYTE)
        return
    places = bit_places(struct, numbers)
    bits = np.unpackbits(blocks, axis=1, bitorder="little")
    bits[:, places] = (codes[..., np.newaxis] & _weights(places)) != 0
    blocks[:] = np.packbits(bits, axis=1, bitorder="little")


def bit_places(struct: Struct, numbers: Numbers) -> Array:
    """Where each bit of each code lies, as [length, bits]. Bit 0 is the lowest of byte 0."""
    places = []
    for part in numbers.parts:
        byte, shift = _runs(part, numbers.length)
        lowest = 8 * (field_start(struct, part.field) + byte) + shift
        places += [lowest + bit for bit in range(part.width)]
    return np.transpose(places)


def trit_places(struct: Struct, numbers: Numbers) -> tuple[Array, Array]:
    """The byte of the block that holds each trit, and which of that byte's digits it is."""
    places, digits = [], []
    for trits in numbers.trits:
        digit, lane = np.divmod(np.arange(trits.stride * trits.digits), trits.stride)
        places.append(field_start(struct, trits.field) + trits.start + lane)
        digits.append(digit)
    return np.concatenate(places), np.concatenate(digits)


def _runs(part: Packed | Listed, length: int) -> tuple[Array, Array]:
    """The byte of its field in which each run starts, and the bit of that byte."""
    if isinstance(part, Listed):
        return np.array(part.bytes), np.array(part.shifts)
    layer, lane = np.divmod(part.first + np.arange(length), part.stride)
    full_bytes, shift = np.divmod(layer * part.width, 8)
    return full_bytes * part.stride + lane, shift


def _weights(places: Array) -> Array:
    _, width = places.shape
    return np.asarray(2 ** np.arange(width))
