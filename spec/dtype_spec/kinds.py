"""The kinds of value that operations take and return, and each one's forms.

A value is held as the Python object that an adapter sees. `load` reads it from TOML or from the
wire, `literal` and `wire` write those forms, and `accept` takes it from an adapter. `dtype` is the
dtype that a `CODES` value belongs to. A value of the wrong form raises `ValueError`.
"""

import re
from typing import Any

import numpy as np

from dtype_spec.dtypes import WIDTHS

# JSON numbers are exact up to here in every language. Past it the wire has decimal strings.
SAFE_INTEGER = 2**53


class Kind:
    name = ""

    def load(self, raw: object, dtype: str) -> Any:
        return self.accept(raw, dtype)

    def accept(self, value: object, dtype: str) -> Any:
        raise NotImplementedError

    def literal(self, value: Any) -> Any:
        return value

    def wire(self, value: Any) -> Any:
        return self.literal(value)

    def _mismatch(self, value: object) -> ValueError:
        found = "None" if value is None else type(value).__name__
        if isinstance(value, np.ndarray):
            found = f"an array of {value.dtype} with shape {value.shape}"
        return ValueError(f"expected {self.name}, got {found}")


class _Plain(Kind):
    def __init__(self, name: str, python_type: type) -> None:
        self.name = name
        self._python_type = python_type

    def accept(self, value: object, dtype: str) -> Any:
        if not isinstance(value, self._python_type):
            raise self._mismatch(value)
        return value


class _Flag(Kind):
    name = "a bool"

    def accept(self, value: object, dtype: str) -> bool:
        if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
            raise self._mismatch(value)
        return bool(value)


class _Int(Kind):
    name = "an int"

    def load(self, raw: object, dtype: str) -> int:
        if isinstance(raw, str) and re.fullmatch(r"-?[0-9]{1,40}", raw):
            return int(raw)
        return self.accept(raw, dtype)

    def accept(self, value: object, dtype: str) -> int:
        if isinstance(value, bool) or not isinstance(value, int | np.integer):
            raise self._mismatch(value)
        return int(value)

    def wire(self, value: int) -> int | str:
        return value if abs(value) < SAFE_INTEGER else str(value)


class _Ints(Kind):
    name = "a tuple of ints"

    def load(self, raw: object, dtype: str) -> tuple[int, ...]:
        return tuple(INT.load(item, dtype) for item in self._items(raw))

    def accept(self, value: object, dtype: str) -> tuple[int, ...]:
        return tuple(INT.accept(item, dtype) for item in self._items(value))

    def literal(self, value: tuple[int, ...]) -> list[int]:
        return list(value)

    def wire(self, value: tuple[int, ...]) -> list[int | str]:
        return [INT.wire(item) for item in value]

    def _items(self, value: object) -> list[object]:
        if not isinstance(value, list | tuple):
            raise self._mismatch(value)
        return list(value)


class _Bytes(Kind):
    name = "bytes"

    def load(self, raw: object, dtype: str) -> bytes:
        if not isinstance(raw, str):
            raise ValueError(f"expected bytes as a string of hex digits, got {type(raw).__name__}")
        return bytes.fromhex(raw)

    def accept(self, value: object, dtype: str) -> bytes:
        if not isinstance(value, bytes | bytearray | memoryview):
            raise self._mismatch(value)
        return bytes(value)

    def literal(self, value: bytes) -> str:
        return value.hex(" ")

    def wire(self, value: bytes) -> str:
        return value.hex()


class _Real(Kind):
    """One float32, written as its bit pattern."""

    name = "a float"

    def load(self, raw: object, dtype: str) -> Any:
        return REALS.load([raw], dtype)[0]

    def accept(self, value: object, dtype: str) -> np.float32:
        if not isinstance(value, float | np.floating):
            raise self._mismatch(value)
        return np.float32(value)

    def literal(self, value: np.float32) -> int:
        return int(value.view(np.uint32))


class _Array(Kind):
    """A flat array: a list of integers in TOML, and little-endian hex on the wire."""

    def item_type(self, dtype: str) -> np.dtype[Any]:
        raise NotImplementedError

    def load(self, raw: object, dtype: str) -> Any:
        item = self.item_type(dtype)
        if isinstance(raw, str):
            return np.frombuffer(bytes.fromhex(raw), item.newbyteorder("<")).astype(item)
        numbers = INTS.load(raw, dtype)
        limits = np.iinfo(item)
        if not all(limits.min <= number <= limits.max for number in numbers):
            raise ValueError(f"expected integers from {limits.min} to {limits.max}")
        return np.array(numbers, item)

    def literal(self, value: Any) -> Any:
        return value.tolist()

    def wire(self, value: Any) -> Any:
        return value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes().hex()

    def _flat(self, value: object) -> Any:
        if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.hasobject:
            raise self._mismatch(value)
        return np.asarray(value, None if value.dtype.isnative else value.dtype.newbyteorder("="))


class _Values(_Array):
    name = "a flat NumPy array of integers"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        return np.dtype(np.int64)

    def accept(self, value: object, dtype: str) -> Any:
        if self._flat(value).dtype.kind not in "biu":
            raise self._mismatch(value)
        return self._flat(value).astype(np.int64)


class _Codes(_Array):
    name = "a flat NumPy array of bit patterns"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        if dtype not in WIDTHS:
            raise ValueError(f"unknown dtype {dtype!r}")
        return np.min_scalar_type(2 ** WIDTHS[dtype] - 1)

    def accept(self, value: object, dtype: str) -> Any:
        array, item = self._flat(value), self.item_type(dtype)
        if array.itemsize != item.itemsize:
            raise ValueError(f"expected {item.itemsize}-byte items for {dtype}, got {array.dtype}")
        return array.view(item)


class _Reals(_Array):
    """float32 values, written as their bit patterns."""

    name = "a flat NumPy array of float32"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        return np.dtype(np.uint32)

    def load(self, raw: object, dtype: str) -> Any:
        return super().load(raw, dtype).view(np.float32)

    def accept(self, value: object, dtype: str) -> Any:
        if self._flat(value).dtype != np.float32:
            raise self._mismatch(value)
        return self._flat(value)

    def literal(self, value: Any) -> Any:
        return value.view(np.uint32).tolist()


DTYPE = _Plain("a dtype's name", str)
TEXT = _Plain("a str", str)
FLAG = _Flag()
INT = _Int()
INTS = _Ints()
BYTES = _Bytes()
REAL = _Real()
VALUES = _Values()
CODES = _Codes()
REALS = _Reals()
