"""The dense bit stream: elements back to back, least significant bit first, padded with zeros.

Element i of width b holds bits [i*b, (i+1)*b) of the stream, and bit k of the stream is bit
k % 8 of byte k // 8. Signed elements are two's complement, and floats go by their codes.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, DType, checked_values, code_type, lookup, sign_extend
from dtype_reference.storage.sizes import natural, whole_bytes

Bytes = bytes | bytearray | memoryview

# Elements are spread to a byte a bit, so long streams go in chunks. A chunk is a multiple of 8
# elements, and so a whole number of bytes.
CHUNK = 1 << 18


def pack(dtype: str, values: ArrayLike) -> bytes:
    """The stream that holds these values. A value that does not fit is refused."""
    element = lookup(dtype)
    return _write_codes(_to_codes(element, values), element.bits)


def unpack(dtype: str, data: Bytes, count: int, offset: int = 0) -> Array:
    """Read `count` values from bit `offset` on, into the smallest integer type that holds them."""
    element = lookup(dtype)
    codes = _read_codes(element, data, count, offset)
    return sign_extend(codes, element.bits) if element.kind == "signed" else codes


def repack(source: str, target: str, data: Bytes, count: int) -> bytes:
    """Move codes to another width: keep their low bits, or fill the new high bits with zeros."""
    new = lookup(target)
    codes = _read_codes(lookup(source), data, count, 0)
    mask = (1 << new.bits) - 1
    return _write_codes(codes.astype(code_type(new)) & mask, new.bits)


def pack_into(dtype: str, data: bytearray, values: ArrayLike, offset: int = 0) -> None:
    """Overwrite the stream from bit `offset` on with these values, and change no other bit."""
    element = lookup(dtype)
    if _view(data).readonly:
        raise ValueError("the data is read-only: give a bytearray")
    new_bits = _to_bits(_to_codes(element, values), element.bits)
    first_byte, first_bit, end_byte = _span(data, offset, new_bits.size)
    bits = _bits_of(data[first_byte:end_byte])
    bits[first_bit : first_bit + new_bits.size] = new_bits
    data[first_byte:end_byte] = _bytes_of(bits).tobytes()


def _to_codes(element: DType, values: ArrayLike) -> Array:
    """Above a negative value's code lie copies of its sign, which are never written."""
    numbers = checked_values(values, element).ravel()
    return numbers.view(code_type(element))


def _write_codes(codes: Array, width: int) -> bytes:
    chunks = (codes[start : start + CHUNK] for start in range(0, codes.size, CHUNK))
    return b"".join(_bytes_of(_to_bits(chunk, width)).data for chunk in chunks)


def _read_codes(element: DType, data: Bytes, count: int, offset: int) -> Array:
    first_byte, first_bit, end_byte = _span(data, offset, natural(count) * element.bits)
    stream = _view(data)[first_byte:end_byte]
    codes = np.empty(count, code_type(element))
    for start in range(0, count, CHUNK):
        chunk = codes[start : start + CHUNK]
        length = chunk.size * element.bits
        rest = stream[start * element.bits // 8 :]
        bits = _bits_of(rest[: whole_bytes(first_bit + length)])
        chunk[:] = _from_bits(bits[first_bit : first_bit + length], element)
    return codes


def _view(data: Bytes) -> memoryview:
    try:
        return memoryview(data)
    except TypeError:
        raise ValueError(f"expected bytes, got {type(data).__name__}") from None


def _span(data: Bytes, offset: int, length: int) -> tuple[int, int, int]:
    """Where a range of bits lies: its first byte, its first bit in that, and its end in bytes."""
    first_byte, first_bit = divmod(natural(offset), 8)
    end_byte = whole_bytes(offset + length)
    if end_byte > len(_view(data)):
        raise ValueError(f"{length} bits from bit {offset} do not fit in {len(data)} bytes")
    return first_byte, first_bit, end_byte


def _to_bits(codes: Array, width: int) -> Array:
    """The low `width` bits of each code in turn, as a byte a bit."""
    if width == 1:
        return codes
    little_endian = codes.astype(f"<u{codes.itemsize}").tobytes()
    rows = _bits_of(little_endian).reshape(codes.size, 8 * codes.itemsize)
    return rows[:, :width].ravel()


def _from_bits(bits: Array, element: DType) -> Array:
    """The codes that these bits spell, `element.bits` to a code."""
    if element.bits == 1:
        return bits
    size = code_type(element).itemsize
    count = bits.size // element.bits
    rows = np.zeros((count, 8 * size), np.uint8)
    rows[:, : element.bits] = bits.reshape(count, element.bits)
    return _bytes_of(rows).view(f"<u{size}")


def _bits_of(data: Bytes) -> Array:
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


def _bytes_of(bits: Array) -> Array:
    return np.packbits(bits, bitorder="little")
