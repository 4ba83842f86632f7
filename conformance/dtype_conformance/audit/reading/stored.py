"""Read a part of a stored tensor, and never the whole of it."""

import math
import os
from collections.abc import Iterator
from functools import cache

import numpy as np

from dtype_reference import decode, unpack
from dtype_reference.dtypes import Array, lookup
from dtype_reference.files import Entry, read_tensor

# The elements that are worked on at once. This bounds the memory that a thread takes.
PIECE = 2**18
# It is quicker to read a row of this many bytes whole than to pick a part of it.
_SHORT_ROW = 8192

# NumPy's own types, each with a float that holds all its values.
_NATIVE = {
    **dict.fromkeys(("float32", "float16", "int8", "uint8", "int16", "uint16"), np.float32),
    **dict.fromkeys(("float64", "int32", "uint32"), np.float64),
    **dict.fromkeys(("int64", "uint64"), np.longdouble),
}


def spans(whole: range, length: int) -> Iterator[range]:
    for start in range(whole.start, whole.stop, length):
        yield range(start, min(start + length, whole.stop))


def as_slice(span: range, origin: int = 0) -> slice:
    return slice(span.start - origin, span.stop - origin)


def widened(span: range, multiple: int) -> range:
    """The least range that holds `span`, and starts and stops at multiples."""
    return range(span.start // multiple * multiple, math.ceil(span.stop / multiple) * multiple)


def read_box(entry: Entry, row_bytes: int, rows: range, span: range) -> Array:
    """The bytes `span` of each of these rows, as [rows, bytes]."""

    def whole_rows(some: range) -> Array:
        data = read_tensor(entry, some.start * row_bytes, some.stop * row_bytes)
        return np.frombuffer(data, np.uint8).reshape(len(some), row_bytes)

    if len(span) == row_bytes:
        return whole_rows(rows)
    if row_bytes > _SHORT_ROW:
        return read_runs(entry, np.array(rows) * row_bytes + span.start, len(span))
    box = np.empty((len(rows), len(span)), np.uint8)
    for some in spans(rows, 4 * PIECE // row_bytes):
        box[as_slice(some, rows.start)] = whole_rows(some)[:, as_slice(span)]
    return box


def read_runs(entry: Entry, starts: Array, length: int) -> Array:
    """`length` bytes from each of these places in a tensor, as [starts, bytes]."""
    with entry.path.open("rb", buffering=0) as file:
        runs = [os.pread(file.fileno(), length, entry.offset + at) for at in starts.tolist()]
    return np.frombuffer(b"".join(runs), np.uint8).reshape(len(starts), length)


def numbers(dtype: str, data: Array) -> Array:
    """What bytes [rows, bytes] stand for, as floats [rows, elements]."""
    data = np.ascontiguousarray(data)
    if dtype in _NATIVE:
        return data.view(dtype).astype(_NATIVE[dtype], copy=False)
    if dtype == "bfloat16":
        return np.left_shift(data.view(np.uint16), 16, dtype=np.uint32).view(np.float32)
    if dtype == "bool":
        return data.astype(np.float32)
    return np.asarray(code_values(dtype).take(unpack_rows(lookup(dtype).bits, data)))


def unpack_rows(bits: int, data: Array) -> Array:
    """The codes of rows of bytes, each of which is a dense stream."""
    if bits == 8:
        return data
    whole_codes = np.pad(data, [(0, 0), (0, -data.shape[1] % bits)])
    codes = unpack(f"uint{bits}", whole_codes.tobytes(), whole_codes.size * 8 // bits)
    return codes.reshape(len(data), -1)[:, : data.shape[1] * 8 // bits]


@cache
def code_values(dtype: str) -> Array:
    """What each code of a narrow dtype stands for."""
    return decode(dtype, np.arange(2 ** lookup(dtype).bits)).astype(np.float32)


def swapped_nibbles(data: Array) -> Array:
    return np.asarray((data << 4) | (data >> 4))
