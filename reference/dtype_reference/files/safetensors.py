"""safetensors, as the README of huggingface/safetensors has it at 24b0b28.

A file is a length, a header of that many bytes of JSON, and then the data. The header gives each
tensor's type, shape and range of the data. The ranges must cover the data, and must not overlap.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from dtype_reference.files.cursor import Cursor, require_length
from dtype_reference.files.header import (
    Entry,
    FileError,
    Header,
    Shape,
    Tensors,
    padding,
    require_apart,
    require_shape,
    require_size,
    type_id_of,
    without_repeats,
)
from dtype_reference.storage.sizes import element_bits

# The widest come first, as they do in the files that we write, so that each tensor is aligned.
TYPES = {
    "U64": "uint64",
    "I64": "int64",
    "F64": "float64",
    "F32": "float32",
    "U32": "uint32",
    "I32": "int32",
    "BF16": "bfloat16",
    "F16": "float16",
    "U16": "uint16",
    "I16": "int16",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "I8": "int8",
    "U8": "uint8",
    "F6_E3M2": "float6_e3m2fn",
    "F6_E2M3": "float6_e2m3fn",
    "F4": "float4_e2m1fn",
    "BOOL": "bool",
}
METADATA = "__metadata__"
# The format keeps a header under 100 MB, so the high half of its length is zero.
SIGNATURE = rb"(?s).{4}\0{4}"
# In JSON, each key and each value comes after one of these.
_MARKS = b"{[,:"
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def read(cursor: Cursor) -> Header:
    table = _json(cursor, cursor.read(cursor.unsigned(8)))
    metadata = table.pop(METADATA, None)
    if metadata is None:  # MLX writes null, and the format's own reader takes that
        metadata = {}
    if not _is_metadata(metadata):
        raise FileError("malformed", f"its {METADATA} does not map strings to strings")
    tensors = {name: _entry(cursor, name, fields) for name, fields in table.items()}
    require_apart(tensors.values())
    unused = cursor.size - cursor.position - sum(entry.size for entry in tensors.values())
    if unused:
        raise FileError("gap", f"{unused:,} of its bytes belong to no tensor")
    return Header("safetensors", tensors, metadata)


def _json(cursor: Cursor, text: bytes) -> dict[str, Any]:
    # The README forbids white space before the brace, and the format's own tests allow it.
    if not text.lstrip().startswith(b"{"):
        raise FileError("malformed", "its header does not begin with {")
    cursor.count_values(sum(text.count(mark) for mark in _MARKS))
    try:
        return dict(json.loads(text.decode(), object_pairs_hook=without_repeats))
    except FileError:
        raise
    except (ValueError, RecursionError) as error:
        raise FileError("malformed", f"its header is not JSON in UTF-8: {error}") from None


def _entry(cursor: Cursor, name: str, fields: object) -> Entry:
    match fields:
        case {"dtype": str(type_id), "shape": list(dimensions), "data_offsets": [begin, end]}:
            shape = tuple(dimensions)
        case _:
            raise FileError("malformed", f"tensor {name!r:.80} lacks a dtype, shape or range")
    if not all(map(_is_count, (*shape, begin, end))) or begin > end:
        raise FileError("malformed", f"tensor {name!r:.80} has an impossible shape or range")
    dtype = TYPES.get(type_id)
    require_shape(name, shape)
    if dtype:
        _require_whole_bytes(name, dtype, shape)
        require_size(name, dtype, shape, end - begin)
    require_length(cursor.size, cursor.position + end)
    return Entry(name, dtype, type_id, shape, cursor.path, cursor.position + begin, end - begin)


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**64


def _is_metadata(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(s, str) for s in (*value, *value.values()))


def _require_whole_bytes(name: str, dtype: str, shape: Shape) -> None:
    if math.prod(shape) * element_bits(dtype) % 8:
        raise FileError(
            "wrong-size", f"tensor {name!r:.80} is {dtype} {list(shape)}, which ends inside a byte"
        )


def write(tensors: Tensors, metadata: Mapping[str, Any]) -> list[bytes]:
    if METADATA in tensors or not _is_metadata(dict(metadata)):
        raise ValueError(f"{METADATA} is no name for a tensor, and must map strings to strings")
    type_ids = {name: type_id_of(TYPES, dtype) for name, (dtype, _, _) in tensors.items()}
    names = sorted(tensors, key=lambda name: (list(TYPES).index(type_ids[name]), name))
    table = {METADATA: dict(metadata)} if metadata else {}
    begin = 0
    for name in names:
        dtype, shape, data = tensors[name]
        _require_whole_bytes(name, dtype, shape)
        end = begin + len(data)
        table[name] = {"dtype": type_ids[name], "shape": shape, "data_offsets": [begin, end]}
        begin = end
    text = _COMPACT.encode(table).encode()
    text += b" " * padding(len(text), 8)
    return [len(text).to_bytes(8, "little"), text, *(tensors[name][2] for name in names)]
