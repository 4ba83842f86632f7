"""What the reference finds in a file, and why it refuses one."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from tools.mutmut_gate.files.case import (
    ONE,
    TWO,
    Case,
    Refused,
    field,
    gguf,
    info,
    key,
    npy,
    pair,
    safetensors,
    string,
    u32,
    u64,
)

from dtype_reference.files import FileError, Header, cursor, parts, read_header, read_tensor

# By its path from the folder: a file's bytes, or what a link points to.
Beside = Mapping[str, bytes | str]


def _contents(header: Header) -> object:
    return [read_tensor(entry) for entry in header.tensors.values()]


def _listing(header: Header) -> object:
    """The format, each entry's name, dtype, type, shape, offset and size, and the metadata."""
    entries = [(*entry[:4], entry.offset, entry.size) for entry in header.tensors.values()]
    return header.format, entries, header.metadata


def reads(
    content: bytes | str,
    then: Callable[[Header], object] = _contents,
    format: str | None = None,
    beside: Beside | None = None,
    **limits: int,
) -> Callable[[Path], object]:
    def action(folder: Path) -> object:
        for name, own in {"in/model": content, **(beside or {})}.items():
            path = folder / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(own) if isinstance(own, bytes) else path.symlink_to(own)
        with patch.dict(vars(cursor), limits):
            return then(read_header(folder / "in/model", format))

    return action


def lists(content: bytes, **options: Any) -> Callable[[Path], object]:
    return reads(content, _listing, **options)


def _entry(fields: str, data: bytes = ONE) -> bytes:
    return safetensors(f'{{"a":{{{fields}}}}}', data)


def _range(dtype: str, shape: object, offsets: object, data: bytes = ONE) -> bytes:
    return _entry(f'"dtype":"{dtype}","shape":{shape},"data_offsets":{offsets}', data)


def _part(*bounds: int) -> Callable[[Header], object]:
    return lambda header: read_tensor(header.tensors["a"], *bounds)


def _rows(first: int, count: int) -> Callable[[Header], object]:
    return lambda header: parts.read_rows(header.tensors["a"], first, count)


def _after_shrinking(header: Header) -> object:
    entry = header.tensors["a"]
    entry.path.write_bytes(entry.path.read_bytes()[:-1])
    return read_tensor(entry)


def _sent_error(_: Path) -> object:
    error = pickle.loads(pickle.dumps(FileError("gap", "a sentence")))
    return error.kind, str(error), error.args


MALFORMED, TRUNCATED, LIMIT = Refused("malformed"), Refused("truncated"), Refused("limit")
WRONG_SIZE, UNSUPPORTED = Refused("wrong-size"), Refused("unsupported")
BAD_CALL = Refused("ValueError")
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
SOUND = _range("F32", [1], [0, 4])  # its header has 55 bytes, of which 10 are marks
THREE = '"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},'
THREE += '"b":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}'

_ANY_FORMAT: dict[str, Case] = {
    "missing": (reads("nowhere"), Refused("missing", "the file is")),
    "pointer": (reads(POINTER), Refused("lfs-pointer", "the file is a Git LFS pointer")),
    "an error from another process": (_sent_error, ("gap", "a sentence", ("gap", "a sentence"))),
    "nine bytes": (reads(safetensors("{")), TRUNCATED),
    "a web page": (reads(b"<!doctype html>"), Refused("wrong-format")),
    "another format": (reads(SOUND, format="gguf"), Refused("wrong-format")),
    "no such format": (reads(SOUND, format="zip"), BAD_CALL),
    "a range": (reads(SOUND, _part(2, 3)), b"\x80"),
    "an empty range": (reads(SOUND, _part(4, 4)), b""),
    "a range past the end": (reads(SOUND, _part(2, 5)), BAD_CALL),
    "a range backwards": (reads(SOUND, _part(2, 1)), BAD_CALL),
    "a range before the start": (reads(SOUND, _part(-1, 1)), BAD_CALL),
    "it shrinks": (reads(SOUND, _after_shrinking), TRUNCATED),
    "rows past the end": (reads(_range("U8", [2, 0], [0, 0], b""), _rows(1, 2)), BAD_CALL),
    "rows of a scalar": (reads(_range("F32", [], [0, 4]), _rows(0, 1)), BAD_CALL),
    "rows inside a byte": (reads(_range("F4", [2, 3], [0, 3], b"abc"), _rows(0, 1)), BAD_CALL),
    "rank 32": (reads(_range("F32", [1] * 32, [0, 4])), [ONE]),
    "rank 33": (reads(_range("F32", [1] * 33, [0, 4])), Refused("limit", "'a'")),
    "the widest axis": (reads(_range("U8", [0, 2**63 - 1], [0, 0], b"")), [b""]),
    "too wide an axis": (reads(_range("U8", [0, 2**63], [0, 0], b"")), MALFORMED),
    "the most bytes": (reads(SOUND, MAX_HEADER_BYTES=8 + len(SOUND) - 12), [ONE]),
    "too many bytes": (reads(SOUND, MAX_HEADER_BYTES=7 + len(SOUND) - 12), LIMIT),
}

_SAFETENSORS: dict[str, Case] = {
    "no tensors": (lists(safetensors("{}")), ("safetensors", [], {})),
    "metadata": (lists(safetensors('{"__metadata__":{"k":"v"}}')), ("safetensors", [], {"k": "v"})),
    "null metadata": (lists(safetensors('{"__metadata__":null}')), ("safetensors", [], {})),
    "a number in metadata": (reads(safetensors('{"__metadata__":{"k":1}}')), MALFORMED),
    "a list for metadata": (reads(safetensors('{"__metadata__":[]}')), MALFORMED),
    "a leading space": (reads(safetensors(" {}")), []),
    "a list for a header": (reads(safetensors("[]")), MALFORMED),
    "broken JSON": (reads(safetensors("{]")), MALFORMED),
    "deep JSON": (reads(safetensors('{"a":' + "[" * 20_000)), MALFORMED),
    "a name twice": (reads(safetensors('{"a":1,"a":1}')), Refused("malformed", "twice")),
    "no range": (reads(_entry('"dtype":"F32","shape":[1]')), MALFORMED),
    "a negative axis": (reads(_range("F32", [-1], [0, 4])), MALFORMED),
    "a float for an axis": (reads(_range("F32", [1.0], [0, 4])), MALFORMED),
    "a backward range": (reads(_range("C64", [1], [4, 0])), MALFORMED),
    "a range past 64 bits": (reads(_range("C64", [1], [0, 2**64])), MALFORMED),
    "a range within 64 bits": (reads(_range("C64", [1], [0, 2**64 - 1])), TRUNCATED),
    "a type that we lack": (
        lists(_range("C64", [1], [0, 8], ONE + TWO)),
        ("safetensors", [("a", None, "C64", (1,), 63, 8)], {}),
    ),
    "reading that type": (reads(_range("C64", [1], [0, 8], ONE + TWO)), UNSUPPORTED),
    "that type at rank 33": (lists(_range("C64", [1] * 33, [0, 4])), Refused("limit", "'a'")),
    "a wrong size": (reads(_range("F32", [2], [0, 4])), Refused("wrong-size", "'a'")),
    "half a byte": (reads(_range("F4", [3], [0, 2], b"ab")), Refused("wrong-size", "'a'")),
    "an overlap": (reads(safetensors(f"{{{THREE}}}", b"abcd")), Refused("overlap")),
    "a last byte": (reads(SOUND + b"\0"), Refused("gap")),
    "the most marks": (reads(SOUND, MAX_VALUES=11), [ONE]),
    "too many marks": (reads(SOUND, MAX_VALUES=10), LIMIT),
}


def _aligned(alignment: int, offset: int = 0) -> bytes:
    """Its header has 90 bytes."""
    return gguf([key(b"general.alignment", 4, u32(alignment))], [info(b"a", [1], 0, offset)], 200)


def _nested(depth: int) -> bytes:
    return gguf([key(b"k", 9, (u32(9) + u64(1)) * (depth - 1) + u32(8) + u64(0))], [])


def _offset(header: Header) -> int:
    return header.tensors["a"].offset


WORDS = key(b"words", 9, u32(8) + u64(2) + string(b"\xff") + string("ü".encode()))
TWO_TENSORS = gguf([], [info(b"a", [1], 0, 0), info(b"b", [1], 0, 32)], 132)
_GGUF: dict[str, Case] = {
    "GGUF's metadata": (
        lists(
            gguf([key(b"n", 3, b"\xfe\xff"), key(b"b", 9, u32(7) + u64(2) + b"\1\0"), WORDS], [])
        ),
        ("gguf", [], {"n": np.int16(-2), "b": np.array([True, False]), "words": ["\ufffd", "ü"]}),
    ),
    "a GGUF type that we lack": (
        lists(gguf([], [info(b"a", [256, 2], 4, 32)], version=2)),
        ("gguf", [("a", None, 4, (2, 256), 128, 0)], {}),
    ),
    "version 1": (reads(gguf([], [], version=1)), UNSUPPORTED),
    "version 4": (reads(gguf([], [], version=4)), UNSUPPORTED),
    "a bool of 2": (reads(gguf([key(b"k", 7, b"\2")], [])), MALFORMED),
    "a bool of 88": (reads(gguf([key(b"k", 7, b"X")], [])), MALFORMED),
    "type 13": (reads(gguf([key(b"k", 13, bytes(20))], [])), MALFORMED),
    "nested 16 deep": (reads(_nested(16)), []),
    "nested 17 deep": (reads(_nested(17)), LIMIT),
    "aligned to 4": (reads(_aligned(4), _offset), 92),
    "aligned to 24": (reads(_aligned(24, 24), _offset), 120),
    "aligned to 12": (reads(_aligned(12)), MALFORMED),
    "aligned to 0": (reads(_aligned(0)), MALFORMED),
    "aligned by an int32": (reads(gguf([key(b"general.alignment", 5, u32(8))], [])), MALFORMED),
    "off the alignment": (reads(_aligned(8, 4)), MALFORMED),
    "an empty tensor far away": (reads(gguf([], [info(b"a", [0], 0, 2**63)])), [b""]),
    "a part of a block": (reads(gguf([], [info(b"a", [31], 8, 0)])), Refused("wrong-size", "'a'")),
    "a last tensor cut short": (lists(TWO_TENSORS[:-1]), TRUNCATED),
    "the most tensors": (reads(TWO_TENSORS, MAX_TENSORS=2), [bytes(4), bytes(4)]),
    "too many tensors": (reads(TWO_TENSORS, MAX_TENSORS=1), LIMIT),
    "the most values": (reads(gguf([WORDS], []), MAX_VALUES=4), []),
    "too many values": (reads(gguf([WORDS], []), MAX_VALUES=3), LIMIT),
}


def _model(*fields: bytes, type_id: int = 1, count: int = 1) -> bytes:
    """With one initialiser, "a", that has one axis."""
    tensor = bytes([0x08, count, 0x10, type_id]) + field(8, b"a") + b"".join(fields)
    return b"\x08\x07" + field(7, field(5, tensor))


def _external(location: bytes, **keys: bytes) -> bytes:
    pairs = [pair(13, name.encode(), value) for name, value in keys.items()]
    return _model(pair(13, b"location", location), *pairs, b"\x70\x01")


RAW = _model(field(9, ONE))  # with 7 fields, and 2 numbers that are read
DATA, OUTSIDE = {"in/data": ONE}, Refused("outside")
MINUS_52 = b"\xcc" + b"\xff" * 8 + b"\1"
_ONNX: dict[str, Case] = {
    "ONNX's metadata": (
        lists(RAW + pair(14, b"k", b"\xff") + field(14, field(1, b"e"))),
        ("onnx", [("a", "float32", 1, (1,), 15, 4)], {"k": "\ufffd", "e": ""}),
    ),
    "an ONNX type that we lack": (
        lists(_model(type_id=8)),
        ("onnx", [("a", None, 8, (1,), 0, 0)], {}),
    ),
    "the last of each field": (
        lists(
            _model(field(9, b""), b"\x10\2\x10\6", field(8, b"b"), field(8, b"c"), field(9, ONE))
        ),
        ("onnx", [("c", "int32", 6, (1,), 27, 4)], {}),
    ),
    "a varint of 128": (
        lists(_model(b"\x08\x80\1", type_id=8)),
        ("onnx", [("a", None, 8, (1, 128), 0, 0)], {}),
    ),
    "a graph in two parts": (reads(RAW + field(7, b"")), [ONE]),
    "no graph": (reads(b"\x08\x07" + field(2, b"a producer")), MALFORMED),
    "no name": (reads(_model(field(8, b""), field(9, ONE))), MALFORMED),
    "no type": (reads(b"\x08\x07" + field(7, field(5, field(8, b"name")))), MALFORMED),
    "field 0": (reads(RAW + b"\0\0"), MALFORMED),
    "a group": (reads(RAW + b"\x0b\0"), MALFORMED),
    "a field past its message": (reads(_model(b"\x62\x02") + b"\x08\x07"), MALFORMED),
    "a field past the end": (reads(RAW + b"\x62\x02"), TRUNCATED),
    "a varint of 11 bytes": (reads(RAW + b"\x08" + b"\x80" * 10 + b"\0"), MALFORMED),
    "a negative dimension": (reads(_model(b"\x08" + MINUS_52)), Refused("malformed", "'a'")),
    "too few raw bytes": (reads(_model(field(9, b"abc"))), Refused("wrong-size", "'a'")),
    "too few floats": (reads(_model(field(4, ONE), count=2)), Refused("wrong-size", "'a'")),
    "no entries": (reads(_model(type_id=6)), WRONG_SIZE),
    "an entry too many": (reads(_model(field(5, b"\1"), type_id=6, count=0)), WRONG_SIZE),
    "an entry of 128 for int8": (reads(_model(field(5, b"\x80\1"), type_id=3)), MALFORMED),
    "an int32 in 5 bytes": (reads(_model(field(5, b"\xff" * 4 + b"\x0f"), type_id=3)), [b"\xff"]),
    "a signed packed byte": (reads(_model(field(5, MINUS_52), type_id=22, count=2)), [b"\xcc"]),
    "a uint64 past 2^63": (reads(_model(field(11, MINUS_52), type_id=13)), [u64(2**64 - 52)]),
    "an entry with no end": (reads(_model(field(5, b"\1\x80"), type_id=6)), MALFORMED),
    "an entry of 11 bytes": (reads(_model(field(5, b"\x80" * 10 + b"\0"), type_id=6)), MALFORMED),
    "a range of a typed field": (reads(_model(field(4, ONE)), _part(2, 3)), b"\x80"),
    "the most fields": (reads(RAW, MAX_VALUES=9), [ONE]),
    "too many fields": (reads(RAW, MAX_VALUES=8), LIMIT),
    "too many initialisers": (reads(RAW, MAX_TENSORS=0), LIMIT),
    "no location": (reads(_external(b""), beside=DATA), MALFORMED),
    "a negative offset": (reads(_external(b"data", offset=b"-1"), beside=DATA), MALFORMED),
    "a word for a length": (reads(_external(b"data", length=b"all"), beside=DATA), MALFORMED),
    "a wrong length": (reads(_external(b"data", length=b"3")), Refused("wrong-size", "'a'")),
    "no external file": (
        reads(_external(b"data")),
        Refused("missing", "its external data, 'data'"),
    ),
    "too long a location": (reads(_external(b"x" * 300)), Refused("missing")),
    "a short external file": (lists(_external(b"data", offset=b"1"), beside=DATA), TRUNCATED),
    "an external pointer": (
        reads(_external(b"data"), beside={"in/data": POINTER}),
        Refused("lfs-pointer"),
    ),
    "a way up": (reads(_external(b"../in/data"), beside=DATA), OUTSIDE),
    "a path from the root": (reads(_external(b"/data")), Refused("outside", "is not in")),
    "a zero in a path": (reads(_external(b"da\0ta")), OUTSIDE),
    "a link out": (reads(_external(b"data"), beside={"x": ONE, "in/data": "../x"}), OUTSIDE),
    "a loop of links": (reads(_external(b"data"), beside={"in/data": "data"}), Refused("missing")),
    "a cache of downloads": (
        reads("../b/1", beside={"b/1": _external(b"data"), "b/2": ONE, "in/data": "../b/2"}),
        [ONE],
    ),
}


def _array(descr: str, shape: str = "(1,)", data: bytes = ONE, order: bool = False) -> bytes:
    return npy(f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}", data)


_NPY: dict[str, Case] = {
    "a .npy file": (lists(_array("'<f4'")), ("npy", [("", "float32", "<f4", (1,), 65, 4)], {})),
    "it is read in place": (reads(_array("'<f4'"), lambda h: h.tensors[""].decode), None),
    "opaque bytes": (lists(_array("'|V2'", "(2,)")), ("npy", [("", None, "|V2", (2,), 65, 0)], {})),
    "too few opaque bytes": (lists(_array("'|V2'", "(3,)")), TRUNCATED),
    "objects": (reads(_array("'|O'")), UNSUPPORTED),
    "records": (reads(_array("[('a', '<f4')]")), UNSUPPORTED),
    "Python 2": (reads(_array("'<f4'", "(1L, 1L)")), [ONE]),
    "empty and vast": (reads(_array("'<f4'", f"(0, {2**62})", order=True)), [b""]),
    "rank 33 in .npy": (reads(_array("'<f4'", str((1,) * 33))), Refused("limit", "''")),
    "no such descr": (reads(_array("'<f1'")), MALFORMED),
    "no tuple": (reads(_array("'<f4'", "(1)")), MALFORMED),
    "a fourth key": (reads(_array("'<f4'", "(1,), 'x': 1")), MALFORMED),
    "only commas": (reads(npy("{,,}")), MALFORMED),
    "version 4.0": (reads(b"\x93NUMPY\4\0" + bytes(9)), UNSUPPORTED),
    "too long a dict": (reads(_array("'<f4'"), MAX_VALUES=54), LIMIT),
}

CASES = _ANY_FORMAT | _SAFETENSORS | _GGUF | _ONNX | _NPY
