"""A case, and the parts of each format that the cases are spelt with. None uses the reference."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# What is done in an empty folder, and what that must give. The two are compared by their `repr`.
Case = tuple[Callable[[Path], object], object]


class Refused(NamedTuple):
    kind: str  # of a FileError, or "ValueError"
    says: str = ""  # a part of its message


ONE, TWO = struct.pack("<f", 1), struct.pack("<f", 2)


def u32(number: int) -> bytes:
    return struct.pack("<I", number)


def u64(number: int) -> bytes:
    return struct.pack("<Q", number)


def safetensors(text: str, data: bytes = b"") -> bytes:
    return u64(len(text.encode())) + text.encode() + data


def string(text: bytes) -> bytes:
    return u64(len(text)) + text


def key(name: bytes, value_type: int, value: bytes) -> bytes:
    return string(name) + u32(value_type) + value


def info(name: bytes, dimensions: list[int], type_id: int, offset: int) -> bytes:
    shape = u32(len(dimensions)) + b"".join(map(u64, dimensions))
    return string(name) + shape + u32(type_id) + u64(offset)


def gguf(keys: list[bytes], infos: list[bytes], length: int = 0, version: int = 3) -> bytes:
    """Zeros follow the header, up to this length."""
    start = b"GGUF" + u32(version) + u64(len(infos)) + u64(len(keys))
    return b"".join([start, *keys, *infos]).ljust(length, b"\0")


def field(number: int, payload: bytes) -> bytes:
    """One with a length, of under 16,384 bytes, and a number under 16."""
    high, low = divmod(len(payload), 128)
    return bytes([8 * number + 2, *([low + 128, high] if high else [low])]) + payload


def pair(number: int, name: bytes, value: bytes) -> bytes:
    return field(number, field(1, name) + field(2, value))


def npy(text: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data
