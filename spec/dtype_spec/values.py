"""The types of single value that operations take and return. `arrays.py` has the arrays.

A value is held as the Python object that an adapter sees, and its type knows all its other forms.
Where a method takes `dtype`, that is the dtype which the value's codes belong to. A value of the
wrong form raises `ValueError`.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

# JSON numbers are exact up to here in every language. Past it the wire has decimal strings.
SAFE_INTEGER = 2**53
SHOWN_ITEMS = 16
MAX_FILLED_ITEMS = 2**20
_WORTH_NO_COPY = 4096


class ValueType:
    name = ""  # in an error, after "expected"
    c_type = ""  # of the value, or of each of its items
    c_length = ""  # for what C passes by pointer, the parameter that follows with its length

    def accept(self, value: object, dtype: str) -> Any:
        """The value, from what a Python adapter returned."""
        raise NotImplementedError

    def load(self, raw: object, dtype: str) -> Any:
        """The value, from any of the forms below."""
        return self.accept(raw, dtype)

    def literal(self, value: Any) -> Any:
        """Its form in a spec file."""
        return value

    def wire(self, value: Any) -> Any:
        """Its form in the JSON protocol."""
        return self.literal(value)

    def binary(self, value: Any) -> Any:
        """Its form in a digest, which may hold `bytes`."""
        return self.wire(value)

    def compact(self, value: Any) -> Any:
        """Its form between our own processes."""
        return self.binary(value)

    def differs(self, right: Any, got: Any, dtype: str) -> Any:
        """Whether `got` is wrong. Of two arrays of one shape, a flag for each element."""
        return self.canonical(right, dtype) != self.canonical(got, dtype)

    def canonical(self, value: Any, dtype: str) -> object:
        """Plain data that is equal for two values unless they differ."""
        return value

    def show(self, value: Any, dtype: str) -> str:
        return repr(self.literal(value))

    def size(self, value: Any) -> int:
        """How large it is as an example. The smallest example is the one that is shown."""
        return 0

    def mismatch(self, value: object) -> ValueError:
        found = "None" if value is None else type(value).__name__
        if isinstance(value, np.ndarray):
            found = f"an array of {value.dtype} with shape {value.shape}"
        return ValueError(f"expected {self.name}, got {found}")


class Text(ValueType):
    name = "a str"
    c_type = "const char *"

    def accept(self, value: object, dtype: str) -> str:
        if not isinstance(value, str):
            raise self.mismatch(value)
        return str(value)


class DTypeName(Text):
    name = "a dtype's name"

    def show(self, value: str, dtype: str) -> str:
        return value


class Flag(ValueType):
    name = "a bool"
    c_type = "bool"

    def accept(self, value: object, dtype: str) -> bool:
        if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
            raise self.mismatch(value)
        return bool(value)


class Int(ValueType):
    name = "an int"

    def __init__(self, c_type: str) -> None:
        self.c_type = c_type

    def accept(self, value: object, dtype: str) -> int:
        if isinstance(value, bool) or not isinstance(value, int | np.integer):
            raise self.mismatch(value)
        return int(value)

    def load(self, raw: object, dtype: str) -> int:
        if isinstance(raw, str) and re.fullmatch(r"-?[0-9]{1,40}", raw):
            return int(raw)
        return self.accept(raw, dtype)

    def wire(self, value: int) -> int | str:
        return value if abs(value) < SAFE_INTEGER else str(value)

    def size(self, value: int) -> int:
        return abs(value)


class Ints(ValueType):
    name = "a tuple of ints"
    c_length = "rank"

    def __init__(self, c_type: str) -> None:
        self.c_type = c_type

    def accept(self, value: object, dtype: str) -> tuple[int, ...]:
        return tuple(INT.accept(item, dtype) for item in self._items(value))

    def load(self, raw: object, dtype: str) -> tuple[int, ...]:
        return tuple(INT.load(item, dtype) for item in self._items(raw))

    def literal(self, value: tuple[int, ...]) -> list[int]:
        return list(value)

    def wire(self, value: tuple[int, ...]) -> list[int | str]:
        return [INT.wire(item) for item in value]

    def size(self, value: tuple[int, ...]) -> int:
        return sum(map(abs, value))

    def _items(self, value: object) -> list[object]:
        if not isinstance(value, list | tuple):
            raise self.mismatch(value)
        return list(value)


class Bytes(ValueType):
    name = "bytes"
    c_type, c_length = "uint8_t", "{}_size"

    def accept(self, value: object, dtype: str) -> bytes:
        if not isinstance(value, bytes | bytearray | memoryview):
            raise self.mismatch(value)
        return bytes(value)

    def load(self, raw: object, dtype: str) -> bytes:
        if isinstance(raw, dict) and "size" in raw:
            table = dict(raw)
            size = INT.load(table.pop("size"), dtype)
            items = filled(size, table, lambda run: self.load(run, dtype))
            return bytes(INT.load(item, dtype) for item in items)
        if not isinstance(raw, str | bytes):
            raise ValueError(f"expected bytes as a string of hex digits, got {type(raw).__name__}")
        return bytes.fromhex(raw) if isinstance(raw, str) else raw

    def literal(self, value: bytes) -> str:
        return value.hex(" ")

    def wire(self, value: bytes) -> str:
        return value.hex()

    def binary(self, value: bytes) -> bytes:
        return value

    def show(self, value: bytes, dtype: str) -> str:
        return bracketed(value[:SHOWN_ITEMS].hex(" "), len(value))

    def size(self, value: bytes) -> int:
        return len(value)


def filled(count: int, table: dict[str, Any], load_run: Callable[[object], Any]) -> list[Any]:
    """`count` items that are `fill`, or zero, but for the runs that start `at` some indices."""
    if not 0 <= count <= MAX_FILLED_ITEMS:
        raise ValueError(f"`at` and `fill` can make {MAX_FILLED_ITEMS} items at most")
    runs = table.get("at", {})
    if table.keys() - {"at", "fill"} or not isinstance(runs, dict):
        raise ValueError("expected a table `at`, such as { 0 = ..., 32 = ... }, and a `fill`")
    items = [table.get("fill", 0)] * count
    for index, raw in runs.items():
        start, run = INT.load(index, ""), list(load_run(raw))
        if not 0 <= start <= count - len(run):
            raise ValueError(f"the run at {start} does not fit {count} items")
        items[start : start + len(run)] = run
    return items


def is_identical(one: Any, other: Any) -> bool:
    """Whether two values of one type are the same, bit for bit."""
    if not isinstance(one, np.ndarray | np.generic):
        return bool(one == other)
    if (one.shape, one.itemsize) != (other.shape, other.itemsize):
        return False
    if one.size < _WORTH_NO_COPY:
        return bool(one.tobytes() == other.tobytes())
    return np.array_equal(one.view(f"u{one.itemsize}"), other.view(f"u{one.itemsize}"))


def bracketed(first_items: str, count: int) -> str:
    more = f" ... {count} in all" if count > SHOWN_ITEMS else ""
    return f"[{first_items}{more}]"


DTYPE = DTypeName()
TEXT = Text()
FLAG = Flag()
INT = Int("int64_t")
SIZE = Int("size_t")
CODE = Int("uint64_t")
INTS = Ints("size_t")
STRIDES = Ints("int64_t")
BYTES = Bytes()
