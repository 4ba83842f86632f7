"""The little of protobuf's wire format that ONNX takes.

A message is a run of fields in any order. Each is a tag, which holds the field's number and wire
type, and then a payload. A repeated number comes as one field for each value, or packed into one
payload, or both. Either way its payloads, joined, are its packed form, so a field is kept as the
spans of its payloads, and nothing is read until it is needed.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.files.cursor import Cursor
from dtype_reference.files.header import FileError

VARINT, FIXED64, LENGTH, FIXED32 = 0, 1, 2, 5
_FIXED_BYTES = {FIXED64: 8, FIXED32: 4}
# A varint has seven bits in each byte, the lowest first. The top bit says that more bytes follow.
_MORE, _SEVEN_BITS = 0x80, 0x7F
_SHIFTS = range(0, 64, 7)
_64_BITS = 2**64 - 1


class Span(NamedTuple):
    offset: int
    size: int


class Field(NamedTuple):
    number: int
    wire_type: int = LENGTH
    is_packable: bool = False


# The spans of the fields that a message has.
Message = Mapping[Field, list[Span]]


def read_message(cursor: Cursor, spans: list[Span], known: tuple[Field, ...]) -> Message:
    """Several spans are merged into one message. A field that is not known is skipped."""
    by_tag = {(field.number, field.wire_type): field for field in known}
    by_tag |= {(field.number, LENGTH): field for field in known if field.is_packable}
    message: dict[Field, list[Span]] = {field: [] for field in known}
    for offset, size in spans:
        cursor.seek(offset)
        while cursor.position < offset + size:
            cursor.count_values(1)
            number, wire_type = divmod(_varint(cursor), 8)
            payload = _skip_payload(cursor, wire_type)
            if number == 0 or cursor.position > offset + size:
                raise FileError("malformed", f"it is not protobuf at byte {payload.offset:,}")
            if (number, wire_type) in by_tag:
                message[by_tag[number, wire_type]].append(payload)
    return message


def _skip_payload(cursor: Cursor, wire_type: int) -> Span:
    start = cursor.position
    if wire_type == VARINT:
        _varint(cursor)
        return Span(start, cursor.position - start)
    if wire_type != LENGTH and wire_type not in _FIXED_BYTES:
        raise FileError("malformed", f"it is not protobuf at byte {start:,}")
    size = _FIXED_BYTES.get(wire_type) or _varint(cursor)
    cursor.require(size)
    payload = Span(cursor.position, size)
    cursor.seek(payload.offset + size)
    return payload


def _varint(cursor: Cursor) -> int:
    number = 0
    for shift in _SHIFTS:
        [byte] = cursor.read(1)
        number += (byte & _SEVEN_BITS) << shift
        if byte < _MORE:
            return number
    raise FileError("malformed", f"it is not protobuf at byte {cursor.position:,}")


def read_numbers(cursor: Cursor, spans: list[Span]) -> list[int]:
    numbers = []
    for offset, size in spans:
        cursor.seek(offset)
        while cursor.position < offset + size:
            cursor.count_values(1)
            numbers.append(_varint(cursor))
    return numbers


def read_number(cursor: Cursor, spans: list[Span]) -> int:
    """Of a field that is not repeated, the last value counts."""
    return read_numbers(cursor, spans)[-1] if spans else 0


def read_text(cursor: Cursor, spans: list[Span]) -> str:
    if not spans:
        return ""
    offset, size = spans[-1]
    cursor.seek(offset)
    return cursor.read(size).decode(errors="replace")


def unpack_varints(data: bytes) -> Array:
    """As `read_numbers`, for a tensor's many elements. Gives uint64."""
    stream = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(stream < _MORE) + 1
    lengths = np.diff(ends, prepend=0)
    if lengths.sum() < stream.size or (lengths > len(_SHIFTS)).any():
        raise FileError("malformed", "a tensor's data has a varint that does not end")
    starts = ends - lengths
    numbers = np.zeros(ends.size, np.uint64)
    for place, shift in enumerate(_SHIFTS):
        goes_on = lengths > place
        bits = stream[starts[goes_on] + place] & _SEVEN_BITS
        numbers[goes_on] += bits.astype(np.uint64) << np.uint64(shift)
    return numbers


def varint(number: int) -> bytes:
    """A negative number is written as its 64 bits."""
    number &= _64_BITS
    *lower, highest = [number >> shift for shift in range(0, number.bit_length(), 7)] or [0]
    return bytes([*(bits & _SEVEN_BITS | _MORE for bits in lower), highest])


def write_number(field: Field, number: int) -> bytes:
    return varint(field.number * 8) + varint(number)


def write_bytes(field: Field, payload: bytes) -> bytes:
    return varint(field.number * 8 + LENGTH) + varint(len(payload)) + payload
