"""The very bytes that the reference writes, and what it refuses to write."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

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

from dtype_reference.files import parts, write_tensors


def writes(*arguments: Any) -> Callable[[Path], object]:
    """Gives the bytes of each file, by name."""

    def action(folder: Path) -> object:
        write_tensors(folder / "m", *arguments)
        return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}

    return action


def _initializer(name: bytes, type_id: int, count: bytes, data_fields: bytes) -> bytes:
    return field(5, b"\x08" + count + bytes([0x10, type_id]) + field(8, name) + data_fields)


def _output(name: bytes, type_id: int, count: bytes) -> bytes:
    tensor_type = bytes([0x08, type_id]) + field(2, field(1, b"\x08" + count))
    return field(12, field(1, name) + field(2, field(1, tensor_type)))


def _model(ir_version: int, *tensors: tuple[bytes, int, bytes, bytes]) -> bytes:
    """Each tensor is a name, a type, the varint of its one dimension, and its data's fields."""
    graph = [field(2, b"tensors"), *(_initializer(*tensor) for tensor in tensors)]
    graph += [_output(*tensor[:3]) for tensor in tensors]
    return bytes([0x08, ir_version]) + field(7, b"".join(graph)) + field(8, b"\x10\x0d")


def _pointing(offset: bytes) -> bytes:
    keys = (b"location", b"m.data"), (b"offset", offset), (b"length", b"4")
    return b"".join(pair(13, name, value) for name, value in keys) + b"\x70\x01"


A, B, BYTE = ("float32", (1,), ONE), ("float32", (1,), TWO), ("uint8", (1,), b"x")
REFUSED = Refused("ValueError")
REQUIRED_KEYS = [
    key(b"general.architecture", 8, string(b"none")),
    key(b"general.quantization_version", 4, u32(2)),
]
GGUF_METADATA = {
    "general.alignment": np.uint32(8),
    "n": np.array([1, 2], "<i2"),
    "s": ["ü", ""],
    "e": [],
    "l": [np.array([7], "u1")],
}
GGUF_KEYS = [
    key(b"general.alignment", 4, u32(8)),
    key(b"n", 9, u32(3) + u64(2) + b"\1\0\2\0"),
    key(b"s", 9, u32(8) + u64(2) + string("ü".encode()) + string(b"")),
    key(b"e", 9, u32(8) + u64(0)),
    key(b"l", 9, u32(9) + u64(1) + u32(0) + u64(1) + b"\7"),
]
THREE_INFOS = [info(b"a", [1], 0, 0), info(b"b", [1], 0, 8), info(b"c", [1], 0, 16)]
WIDEST_FIRST = (
    '{"__metadata__":{"k":"ü"},"b":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},'
    '"c":{"dtype":"F32","shape":[1],"data_offsets":[4,8]},'
    '"a":{"dtype":"U8","shape":[1],"data_offsets":[8,9]}}       '
)
TYPED = {
    "a": ("int4", (3,), b"\xe1\x0d"),
    "b": ("int8", (2,), b"\xfe\x7f"),
    "c": ("float32", (1,), ONE),
    "d": ("uint32", (1,), u32(128)),
}
MATRIX_MODEL = bytes.fromhex(
    "0807 3a2d 1207 74656e736f7273 2a0d 0801 0802 1002 4201 61 4a02 7879"
    "6213 0a01 61 120e 0a0c 0802 1208 0a02 0801 0a02 0802 4202 100d"
)

CASES: dict[str, Case] = {
    "no such format to write": (writes("zip", {}), REFUSED),
    "data that does not fit": (
        writes("gguf", {"a": ("int8", (2,), b"x")}),
        Refused("wrong-size", "'a'"),
    ),
    "writing rank 33": (writes("npy", {"a": ("int8", (1,) * 33, b"x")}), Refused("limit", "'a'")),
    "a type that it lacks": (writes("gguf", {"a": BYTE}), REFUSED),
    "safetensors, widest first": (
        writes("safetensors", {"c": B, "a": BYTE, "b": A}, {"k": "ü"}),
        {"m": safetensors(WIDEST_FIRST, ONE + TWO + b"x")},
    ),
    "safetensors with nothing": (writes("safetensors", {}), {"m": safetensors("{}      ")}),
    "writing half a byte": (
        writes("safetensors", {"a": ("float4_e2m1fn", (1,), b"\1")}),
        Refused("wrong-size", "'a'"),
    ),
    "a tensor named __metadata__": (writes("safetensors", {"__metadata__": A}), REFUSED),
    "a number for safetensors": (writes("safetensors", {}, {"k": 1}), REFUSED),
    "GGUF with metadata": (
        writes("gguf", {"a": A, "b": B, "c": A}, GGUF_METADATA),
        {
            "m": gguf(REQUIRED_KEYS + GGUF_KEYS, THREE_INFOS, 384)
            + b"".join(data + bytes(4) for data in (ONE, TWO, ONE))
        },
    ),
    "GGUF at its limits": (
        writes("gguf", {"w" * 64: ("float32", (1, 1, 1, 1), ONE)}),
        {"m": gguf(REQUIRED_KEYS, [info(b"w" * 64, [1] * 4, 0, 0)], 256) + ONE + bytes(28)},
    ),
    "five axes for GGUF": (writes("gguf", {"a": ("float32", (1,) * 5, ONE)}), REFUSED),
    "a number of no width": (writes("gguf", {}, {"k": 1}), REFUSED),
    "a mixed list": (writes("gguf", {}, {"k": ["a", np.uint8(1)]}), REFUSED),
    "a .npy file to write": (
        writes("npy", {"": A}),
        {
            "m": npy(
                "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }".ljust(117) + "\n", ONE
            )
        },
    ),
    "two tensors for .npy": (writes("npy", {"a": A, "b": B}), Refused("ValueError", "one tensor")),
    "metadata for .npy": (writes("npy", {"": A}, {"k": "v"}), REFUSED),
    "ONNX with raw data": (
        writes("onnx", {"a": A}, {"k": "v", "l": "w"}),
        {
            "m": _model(7, (b"a", 1, b"\1", field(9, ONE)))
            + pair(14, b"k", b"v")
            + pair(14, b"l", b"w")
        },
    ),
    "an empty ONNX tensor": (
        writes("onnx", {"a": ("uint8", (0,), b"")}),
        {"m": _model(7, (b"a", 2, b"\0", field(9, b"")))},
    ),
    "an ONNX matrix": (writes("onnx", {"a": ("uint8", (1, 2), b"xy")}), {"m": MATRIX_MODEL}),
    "ONNX with typed fields": (
        writes("onnx", TYPED, None, "typed"),
        {
            "m": _model(
                10,
                (b"a", 22, b"\3", field(5, b"\xe1\1\x0d")),
                (b"b", 3, b"\2", field(5, b"\xfe" + b"\xff" * 8 + b"\1\x7f")),
                (b"c", 1, b"\1", field(4, ONE)),
                (b"d", 12, b"\1", field(11, b"\x80\1")),
            )
        },
    ),
    "ONNX with external data": (
        writes("onnx", {"a": A, "b": B}, None, "external"),
        {
            "m": _model(7, (b"a", 1, b"\1", _pointing(b"0")), (b"b", 1, b"\1", _pointing(b"4096"))),
            "m.data": ONE + bytes(4092) + TWO,
        },
    ),
    "no such place for ONNX": (writes("onnx", {}, None, "inline"), REFUSED),
    "no name for ONNX": (writes("onnx", {"": A}), REFUSED),
    "a number for ONNX": (writes("onnx", {}, {"k": 1}), REFUSED),
    "a transposed matrix": (
        lambda _: parts.view_of(("uint8", (2, 3), b"abcdef"), "transposed"),
        ("uint8", (3, 2), b"adbecf"),
    ),
    "a sliced matrix": (
        lambda _: parts.view_of(("int16", (2, 3), b"aabbccddeeff"), "sliced"),
        ("int16", (1, 2), b"ddff"),
    ),
    "a view of a vector": (lambda _: parts.view_of(BYTE, "transposed"), REFUSED),
    "a view of packed elements": (
        lambda _: parts.view_of(("int12", (1, 1), b"ab"), "transposed"),
        Refused("ValueError", "whole bytes"),
    ),
}
