"""Read the initialisers of an ONNX model's main graph, as onnx.proto has them in release 1.24.

An initialiser keeps its elements in one of three places. `raw_data` is the dense stream. External
data is the same stream in another file. Otherwise they are numbers in the field for their type.
"""

import math
import os
import re
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import numpy as np

from dtype_reference.files import onnx_proto as proto
from dtype_reference.files.cursor import Cursor, first_bytes, read_exactly, require_few_tensors
from dtype_reference.files.header import (
    Entry,
    FileError,
    Header,
    require_size,
    size_of,
    without_repeats,
)
from dtype_reference.files.protobuf import (
    VARINT,
    Span,
    read_message,
    read_number,
    read_numbers,
    read_text,
    unpack_varints,
)
from dtype_reference.storage.packing import pack

# A model has no signature, but every writer begins with the version of the IR.
SIGNATURE = b"\x08"
_DIGITS = re.compile("[0-9]{1,20}")


def read(cursor: Cursor) -> Header:
    model = read_message(cursor, [Span(0, cursor.size)], (proto.GRAPH, proto.METADATA_PROPS))
    if not model[proto.GRAPH]:
        raise FileError("malformed", "it has no graph")
    initializers = read_message(cursor, model[proto.GRAPH], (proto.INITIALIZER,))[proto.INITIALIZER]
    require_few_tensors(len(initializers))
    entries = [_entry(cursor, span) for span in initializers]
    tensors = without_repeats((entry.name, entry) for entry in entries)
    return Header("onnx", tensors, _pairs(cursor, model[proto.METADATA_PROPS]))


def _pairs(cursor: Cursor, spans: list[Span]) -> dict[str, str]:
    pairs = {}
    for span in spans:
        pair = read_message(cursor, [span], (proto.KEY, proto.VALUE))
        pairs[read_text(cursor, pair[proto.KEY])] = read_text(cursor, pair[proto.VALUE])
    return pairs


def _entry(cursor: Cursor, span: Span) -> Entry:
    tensor = read_message(cursor, [span], proto.TENSOR_FIELDS)
    name = read_text(cursor, tensor[proto.NAME])
    type_id = read_number(cursor, tensor[proto.DATA_TYPE])
    if not name or not type_id:
        raise FileError("malformed", "an initialiser has no name or no type")
    dtype = proto.TYPES.get(type_id)
    shape = tuple(read_numbers(cursor, tensor[proto.DIMS]))
    entry = Entry(name, dtype, type_id, shape, cursor.path, 0, size_of(name, dtype, shape))
    if dtype is None:
        return entry
    if read_number(cursor, tensor[proto.DATA_LOCATION]) == proto.EXTERNAL:
        return _external(entry, _pairs(cursor, tensor[proto.EXTERNAL_DATA]))
    if tensor[proto.RAW_DATA]:
        offset, size = tensor[proto.RAW_DATA][-1]
        require_size(name, dtype, shape, size)
        return entry._replace(offset=offset)
    field = proto.FIELD_OF.get(dtype, proto.INT32_DATA)
    spans = tensor[field]
    if field.wire_type == VARINT:
        return entry._replace(decode=partial(_from_varints, entry, spans))
    require_size(name, dtype, shape, sum(size for _, size in spans))
    return entry._replace(decode=partial(_joined, spans))


def _joined(spans: list[Span], file: BinaryIO) -> bytes:
    return b"".join(read_exactly(file, offset, size) for offset, size in spans)


def _from_varints(entry: Entry, spans: list[Span], file: BinaryIO) -> bytes:
    dtype, count = str(entry.dtype), math.prod(entry.shape)
    numbers = unpack_varints(_joined(spans, file))
    if dtype not in proto.FIELD_OF:
        numbers = numbers.astype(np.int32)
    elif dtype == "int64":
        numbers = numbers.astype(np.int64)
    if dtype in proto.PACKED_IN_BYTES:
        # The text does not say whether such a byte is signed, and writers have differed.
        dtype, count, numbers = "uint8", entry.size, numbers.astype(np.uint8)
    if numbers.size != count:
        raise FileError(
            "wrong-size", f"tensor {entry.name!r:.80} has {numbers.size:,} entries, not {count:,}"
        )
    try:
        return pack(dtype, numbers)
    except ValueError as error:
        raise FileError("malformed", f"in tensor {entry.name!r:.80}, {error}") from None


def _external(entry: Entry, keys: dict[str, str]) -> Entry:
    location = keys.get("location")
    offset = keys.get("offset", "0")
    length = keys.get("length", str(entry.size))
    if not (location and _DIGITS.fullmatch(offset) and _DIGITS.fullmatch(length)):
        raise FileError("malformed", f"tensor {entry.name!r:.80} does not say where its data is")
    require_size(entry.name, str(entry.dtype), entry.shape, int(length))
    path = _within_folder(entry.path, location)
    try:
        first_bytes(path, f"its external data, {location!r:.80},")
    except OSError as error:  # such as a name that is too long
        raise FileError("missing", f"its external data cannot be read: {error.strerror}") from None
    if path.stat().st_size < int(offset) + entry.size:
        raise FileError("truncated", f"its external data, {location!r:.80}, is cut short")
    return entry._replace(path=path, offset=int(offset))


def _within_folder(model: Path, location: str) -> Path:
    """In a cache of downloads, the model and its data are both links into one other folder."""
    relative = PurePosixPath(location)
    if relative.is_absolute() or ".." in relative.parts or "\0" in location:
        raise FileError("outside", f"its external data, {location!r:.80}, is not in its folder")
    path = _real(model.parent / relative)
    if not (path.is_relative_to(_real(model.parent)) or path.parent == _real(model).parent):
        raise FileError("outside", f"its external data, {location!r:.80}, links out of its folder")
    return path


def _real(path: Path) -> Path:
    """`Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))
