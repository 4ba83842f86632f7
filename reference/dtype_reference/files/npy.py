""".npy, as the documentation of numpy.lib.format has it in NumPy 2.4.

A file is a signature, a version, a length, a header of that many bytes, and then one array, whose
name here is "". The header is a Python dict. It is matched against patterns and never evaluated,
and an array of objects, which is a pickle, is never read.
"""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from dtype_reference.files.cursor import Cursor, read_exactly
from dtype_reference.files.header import (
    Entry,
    FileError,
    Header,
    Shape,
    Tensors,
    padding,
    size_of,
    type_id_of,
)

TYPES = {
    "|b1": "bool",
    "|i1": "int8",
    "<i2": "int16",
    "<i4": "int32",
    "<i8": "int64",
    "|u1": "uint8",
    "<u2": "uint16",
    "<u4": "uint32",
    "<u8": "uint64",
    "<f2": "float16",
    "<f4": "float32",
    "<f8": "float64",
}
SIGNATURE = b"\x93NUMPY"
# The bytes of the header's length, by version.
LENGTH_BYTES = {b"\1\0": 2, b"\2\0": 4, b"\3\0": 4}
ALIGNMENT = 64

# These are matched once the header has single quotes, and no space beside a mark.
_SPACED_MARK = re.compile(rb" ?([{}(),:]) ?")
_ITEMS = (
    re.compile(rb"'descr':'([<>|=]?[A-Za-z?][\w\[\]]{0,30})'"),
    re.compile(rb"'fortran_order':(True|False)"),
    # Python 2 wrote an L after a long integer.
    re.compile(rb"'shape':\(((?:\d{1,20}L?,)+(?:\d{1,20}L?)?|)\)"),
)
_WITHOUT_ITEMS = b"{,,}", b"{,,,}"
_STRUCTURED = b"'descr':["


def read(cursor: Cursor) -> Header:
    cursor.seek(len(SIGNATURE))
    version = cursor.read(2)
    if version not in LENGTH_BYTES:
        raise FileError("unsupported", f"it is version {version[0]}.{version[1]} of .npy")
    text = cursor.read(cursor.unsigned(LENGTH_BYTES[version]))
    cursor.count_values(len(text))
    descr, is_fortran, shape = _fields(text)
    try:
        item = np.dtype(descr)
        little_endian = item.newbyteorder("<")
    except (TypeError, ValueError):
        raise FileError("malformed", f"its descr, {descr!r}, is no type of NumPy's") from None
    dtype = TYPES.get(little_endian.str)
    entry = Entry("", dtype, descr, shape, cursor.path, cursor.position, size_of("", dtype, shape))
    if not item.hasobject:
        cursor.require(math.prod(shape) * item.itemsize)
    if entry.size and (is_fortran or item != little_endian):
        entry = entry._replace(decode=partial(_row_major, entry, is_fortran))
    return Header("npy", {"": entry}, {})


def _fields(text: bytes) -> tuple[str, bool, Shape]:
    rest = _SPACED_MARK.sub(rb"\1", b" ".join(text.split())).replace(b'"', b"'")
    if _STRUCTURED in rest:
        raise FileError("unsupported", "it holds an array of records")
    values = []
    for pattern in _ITEMS:
        if found := pattern.search(rest):
            values.append(found[1])
            rest = rest[: found.start()] + rest[found.end() :]
    if len(values) < len(_ITEMS) or rest not in _WITHOUT_ITEMS:
        raise FileError("malformed", "its header is not a dict of descr, fortran_order and shape")
    descr, fortran_order, dimensions = values
    shape = tuple(int(digits) for digits in re.findall(rb"\d+", dimensions))
    return descr.decode(), fortran_order == b"True", shape


def _row_major(entry: Entry, is_fortran: bool, file: BinaryIO) -> bytes:
    elements = np.frombuffer(read_exactly(file, entry.offset, entry.size), str(entry.type_id))
    if is_fortran:
        elements = elements.reshape(entry.shape[::-1]).T
    return elements.astype(elements.dtype.newbyteorder("<")).tobytes()


def write(tensors: Tensors, metadata: Mapping[str, Any]) -> list[bytes]:
    if len(tensors) != 1 or metadata:
        raise ValueError("a .npy file holds one tensor, and no metadata")
    [(dtype, shape, data)] = tensors.values()
    descr = type_id_of(TYPES, dtype)
    text = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"
    return [write_header(text, b"\1\0", ALIGNMENT), data]


def write_header(text: str, version: bytes, alignment: int) -> bytes:
    """All that comes before the data, which then starts at a multiple of the alignment."""
    start = SIGNATURE + version
    unpadded = len(start) + LENGTH_BYTES[version] + len(text) + len("\n")
    line = text + " " * padding(unpadded, alignment) + "\n"
    return start + len(line).to_bytes(LENGTH_BYTES[version], "little") + line.encode()
