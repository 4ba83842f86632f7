"""GGUF, as ggml's docs/gguf.md has it at d99724f.

A file is a header, typed metadata, an entry for each tensor, and then the data. The data, and each
tensor in it, starts at a multiple of the alignment. Dimensions are listed innermost first.

A metadata value is a str, a NumPy scalar, a NumPy array, or a list of strings or of arrays.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtype_reference.files.cursor import Cursor, require_few_tensors, require_length
from dtype_reference.files.header import (
    Entry,
    FileError,
    Header,
    Shape,
    Tensors,
    padding,
    require_apart,
    size_of,
    type_id_of,
    without_repeats,
)

TYPES = {
    0: "float32",
    1: "float16",
    2: "ggml_q4_0",
    3: "ggml_q4_1",
    6: "ggml_q5_0",
    7: "ggml_q5_1",
    8: "ggml_q8_0",
    10: "ggml_q2_k",
    11: "ggml_q3_k",
    12: "ggml_q4_k",
    13: "ggml_q5_k",
    14: "ggml_q6_k",
    15: "ggml_q8_k",
    16: "ggml_iq2_xxs",
    17: "ggml_iq2_xs",
    18: "ggml_iq3_xxs",
    19: "ggml_iq1_s",
    20: "ggml_iq4_nl",
    21: "ggml_iq3_s",
    22: "ggml_iq2_s",
    23: "ggml_iq4_xs",
    24: "int8",
    25: "int16",
    26: "int32",
    27: "int64",
    28: "float64",
    29: "ggml_iq1_m",
    30: "bfloat16",
    34: "ggml_tq1_0",
    35: "ggml_tq2_0",
    39: "ggml_mxfp4",
    40: "ggml_nvfp4",
    41: "ggml_q1_0",
    42: "ggml_q2_0",
}
# The types of a metadata value, with the numbers as NumPy writes them.
NUMBERS = {0: "|u1", 1: "|i1", 2: "<u2", 3: "<i2", 4: "<u4", 5: "<i4", 6: "<f4", 7: "|b1"}
NUMBERS |= {10: "<u8", 11: "<i8", 12: "<f8"}
BOOL, STRING, ARRAY = 7, 8, 9

SIGNATURE = b"GGUF"
ALIGNMENT_KEY, USUAL_ALIGNMENT = "general.alignment", 32
REQUIRED_KEYS = {"general.architecture": "none", "general.quantization_version": np.uint32(2)}
MAX_NESTING = 16
# The format's own limits. Some published files pass them, so only our writer keeps to them.
MAX_NAME_BYTES, MAX_DIMENSIONS = 64, 4


def read(cursor: Cursor) -> Header:
    cursor.seek(len(SIGNATURE))
    # Version 3 differs only in that it may be big-endian, which shows in this number.
    if cursor.unsigned(4) not in (2, 3):
        raise FileError("unsupported", "it is big-endian, or its version of GGUF is not 2 or 3")
    tensor_count = _count(cursor, 8)
    require_few_tensors(tensor_count)
    key_count = _count(cursor, 8)
    metadata = without_repeats(_pair(cursor) for _ in range(key_count))
    alignment = _alignment(metadata)
    entries = [_entry(cursor, alignment) for _ in range(tensor_count)]
    data_start = cursor.position + padding(cursor.position, alignment)
    entries = [entry._replace(offset=data_start + entry.offset) for entry in entries]
    for entry in entries:
        if entry.size:
            require_length(cursor.size, entry.offset + entry.size)
    require_apart(entries)
    return Header("gguf", without_repeats((entry.name, entry) for entry in entries), metadata)


def _entry(cursor: Cursor, alignment: int) -> Entry:
    """Its offset is still counted from the start of the data."""
    name = _string(cursor)
    dimensions = [cursor.unsigned(8) for _ in range(_count(cursor, 4))]
    shape = tuple(reversed(dimensions))
    type_id = cursor.unsigned(4)
    offset = cursor.unsigned(8)
    if offset % alignment:
        raise FileError("malformed", f"tensor {name!r:.80} is not aligned to {alignment} bytes")
    dtype = TYPES.get(type_id)
    return Entry(name, dtype, type_id, shape, cursor.path, offset, size_of(name, dtype, shape))


def _pair(cursor: Cursor) -> tuple[str, Any]:
    key = _string(cursor)
    value_type = cursor.unsigned(4)
    [value] = _values(cursor, value_type, count=1, depth=0)
    return key, value


def _values(cursor: Cursor, value_type: int, count: int, depth: int) -> Any:
    """Values of one type, which lie within `depth` arrays."""
    if value_type in NUMBERS:
        item = np.dtype(NUMBERS[value_type])
        data = cursor.read(count * item.itemsize)
        if value_type == BOOL and data.strip(b"\0\1"):
            raise FileError("malformed", "a bool in its metadata is neither 0 nor 1")
        return np.frombuffer(data, item)
    if value_type not in (STRING, ARRAY):
        raise FileError("malformed", f"its metadata has the unknown type {value_type}")
    cursor.require(count)
    cursor.count_values(count)
    if value_type == STRING:
        return [_string(cursor) for _ in range(count)]
    return [_array(cursor, depth + 1) for _ in range(count)]


def _array(cursor: Cursor, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise FileError("limit", f"its metadata has arrays nested over {MAX_NESTING} deep")
    value_type = cursor.unsigned(4)
    return _values(cursor, value_type, cursor.unsigned(8), depth)


def _string(cursor: Cursor) -> str:
    # A token of a vocabulary may be a part of a character.
    return cursor.read(cursor.unsigned(8)).decode(errors="replace")


def _count(cursor: Cursor, size: int) -> int:
    """The number of things that follow, each of which takes a byte at least."""
    count = cursor.unsigned(size)
    cursor.require(count)
    cursor.count_values(count)
    return count


def _alignment(metadata: Mapping[str, Any]) -> int:
    """The text asks for a multiple of 8, and ggml's readers for a power of two. Either will do."""
    if ALIGNMENT_KEY not in metadata:
        return USUAL_ALIGNMENT
    value = metadata[ALIGNMENT_KEY]
    if not isinstance(value, np.uint32):
        raise FileError("malformed", f"{ALIGNMENT_KEY} is not a uint32")
    alignment = int(value)
    if alignment == 0 or (alignment % 8 and alignment.bit_count() > 1):
        raise FileError("malformed", f"{ALIGNMENT_KEY} cannot be {alignment}")
    return alignment


def write(tensors: Tensors, metadata: Mapping[str, Any]) -> list[bytes]:
    alignment = _alignment(metadata)
    entries, pieces = [], []
    offset = 0
    for name, (dtype, shape, data) in tensors.items():
        entries.append(write_entry(name, dtype, shape, offset))
        zeros = bytes(padding(len(data), alignment))
        pieces += [data, zeros]
        offset += len(data) + len(zeros)
    header = write_header(entries, {**REQUIRED_KEYS, **metadata})
    return [header, bytes(padding(len(header), alignment)), *pieces]


def write_header(entries: list[bytes], metadata: Mapping[str, Any]) -> bytes:
    pieces = [SIGNATURE, _unsigned(3, 4), _unsigned(len(entries), 8), _unsigned(len(metadata), 8)]
    for key, value in metadata.items():
        value_type, data = _write_value(value)
        pieces += [_write_string(key), _unsigned(value_type, 4), data]
    return b"".join([*pieces, *entries])


def write_entry(name: str, dtype: str, shape: Shape, offset: int) -> bytes:
    if len(name.encode()) > MAX_NAME_BYTES or len(shape) > MAX_DIMENSIONS:
        raise ValueError(
            f"tensor {name!r:.80} has a name of over {MAX_NAME_BYTES} bytes, or over "
            f"{MAX_DIMENSIONS} dimensions"
        )
    pieces = [_write_string(name), _unsigned(len(shape), 4)]
    pieces += [_unsigned(dimension, 8) for dimension in shape[::-1]]
    pieces += [_unsigned(type_id_of(TYPES, dtype), 4), _unsigned(offset, 8)]
    return b"".join(pieces)


def _write_value(value: Any) -> tuple[int, bytes]:
    """Its type, and its bytes."""
    if isinstance(value, str):
        return STRING, _write_string(value)
    if isinstance(value, np.generic):
        return type_id_of(NUMBERS, value.dtype.str), value.tobytes()
    if isinstance(value, np.ndarray):
        item_type = type_id_of(NUMBERS, value.dtype.str)
        return ARRAY, _unsigned(item_type, 4) + _unsigned(value.size, 8) + value.tobytes()
    if not isinstance(value, list):
        raise ValueError(f"GGUF needs the width of {value!r:.80}: give a NumPy scalar or array")
    items = [_write_value(item) for item in value]
    item_types = {item_type for item_type, _ in items} or {STRING}
    if len(item_types) > 1:
        raise ValueError("the items of a list in GGUF must be of one type")
    start = _unsigned(item_types.pop(), 4) + _unsigned(len(items), 8)
    return ARRAY, start + b"".join(data for _, data in items)


def _write_string(text: str) -> bytes:
    data = text.encode()
    return _unsigned(len(data), 8) + data


def _unsigned(number: int, size: int) -> bytes:
    return number.to_bytes(size, "little")
