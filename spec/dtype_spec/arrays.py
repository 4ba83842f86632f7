"""The types of array that operations take and return, and the float32 that is one of their items.

An array is flat, unless its type is `shaped`. A spec file writes it as a list, or as nested lists,
or, where most items are alike, as `{shape, at, fill}`.
The protocol writes its items in little-endian hex, and a shaped array as `{shape, items}`.
"""

import math
import sys
from itertools import groupby
from pickle import PickleBuffer
from typing import Any

import numpy as np

from dtype_reference import decode, encode
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import BUILT_IN, Array, code_type, limits, lookup, sign_extend
from dtype_spec.defined import cache_by_dtype
from dtype_spec.values import INT, INTS, SHOWN_ITEMS, ValueType, bracketed, filled

_SHOWN_RUNS = 6
_SCANNED_ITEMS = 1024
_LONG = 2**14


class ArrayType(ValueType):
    c_length = "count"
    holds = ""

    def __init__(self, shaped: bool = False) -> None:
        self.shaped = shaped
        self.name = f"a {'' if shaped else 'flat '}NumPy array of {self.holds}"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        raise NotImplementedError

    def load_item(self, raw: object, dtype: str) -> int:
        """One item of a list, as the integer that `literal` writes."""
        return INT.load(raw, dtype)

    def numbers(self, value: Array, dtype: str) -> Array:
        """What the items stand for, as float64."""
        return value.astype(np.float64)

    def load(self, raw: object, dtype: str) -> Array:
        item = self.item_type(dtype)
        if self.shaped and isinstance(raw, dict) and raw.keys() == {"shape", "items"}:
            return self._load_items(raw["items"], item, dtype).reshape(INTS.load(raw["shape"], ""))
        if isinstance(raw, dict) and "shape" in raw:
            table = dict(raw)
            shape = INTS.load(table.pop("shape"), "")
            items = filled(math.prod(shape), table, _listed)
            # Nearly all are the fill, so each run is read once.
            runs = [(next(run), 1 + len(list(run))) for _, run in groupby(items, id)]
            firsts = self._load_items([first for first, _ in runs], item, dtype)
            array = np.repeat(firsts, [length for _, length in runs]) if runs else firsts
            return array.reshape(shape if self.shaped else -1)
        if self.shaped and isinstance(raw, list):
            nested = np.array(raw, object)
            return self._load_items(list(nested.flat), item, dtype).reshape(nested.shape)
        return self._load_items(raw, item, dtype)

    def literal(self, value: Array) -> Any:
        if self.shaped and not value.size:  # which nested lists may not tell the shape of
            return {"shape": list(value.shape)}
        return self._as_integers(value).tolist()

    def wire(self, value: Array) -> Any:
        return self._with_shape(value, _little_endian(value).tobytes().hex())

    def binary(self, value: Array) -> Any:
        return self._with_shape(value, _little_endian(value).tobytes())

    def compact(self, value: Array) -> Any:
        if value.size < _LONG:
            return self.binary(value)
        return self._with_shape(value, PickleBuffer(_little_endian(value).data))  # which is no copy

    def differs(self, right: Array, got: Array, dtype: str) -> Any:
        return True if right.shape != got.shape else right != got

    def canonical(self, value: Array, dtype: str) -> object:
        return self.wire(value)

    def show(self, value: Array, dtype: str) -> str:
        items = self._as_integers(value).ravel()
        starts_with_a_run = value.size > _SCANNED_ITEMS and (items[:SHOWN_ITEMS] == items[0]).all()
        if starts_with_a_run and not self.shaped:
            length = int(np.argmax(np.append(items != items[0], True)))
            return bracketed(f"{self.show_item(int(items[0]), dtype)} x{length}", value.size)
        if not self.shaped:
            first = items[:SHOWN_ITEMS].tolist()
            return bracketed(", ".join(self.show_item(item, dtype) for item in first), value.size)
        # A matrix is mostly runs of one item, once it has been cut down to what shows a fault.
        runs = [(item, len(list(run))) for item, run in groupby(items[:_SCANNED_ITEMS].tolist())]
        shown = []
        for item, length in runs[:_SHOWN_RUNS]:
            text = self.show_item(item, dtype)
            shown.append(f"{text} x{length}" if length > 1 else text)
        more = ", ..." if len(runs) > _SHOWN_RUNS or value.size > _SCANNED_ITEMS else ""
        return f"[{', '.join(shown)}{more}] of shape {value.shape}"

    def show_item(self, item: int, dtype: str) -> str:
        return str(item)

    def size(self, value: Array) -> int:
        return value.size

    def native(self, value: object) -> Array:
        """An array that an adapter returned, in this machine's byte order."""
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise self.mismatch(value)
        if value.ndim != 1 and not self.shaped:
            raise self.mismatch(value)
        return np.asarray(value, None if value.dtype.isnative else value.dtype.newbyteorder("="))

    def _load_items(self, raw: object, item: np.dtype[Any], dtype: str) -> Array:
        if isinstance(raw, str | bytes | bytearray):
            data = bytes.fromhex(raw) if isinstance(raw, str) else raw
            return np.frombuffer(data, item.newbyteorder("<")).astype(item, copy=False)
        integers = [self.load_item(one, dtype) for one in _listed(raw)]
        integer_type = self._as_integers(np.zeros(0, item)).dtype
        bounds = np.iinfo(integer_type)
        if not all(bounds.min <= integer <= bounds.max for integer in integers):
            raise ValueError(f"expected integers from {bounds.min} to {bounds.max}")
        return np.array(integers, integer_type).view(item)

    def _as_integers(self, value: Array) -> Array:
        return value.view(f"u{value.itemsize}") if value.dtype.kind == "f" else value

    def _with_shape(self, value: Array, items: object) -> object:
        return {"shape": list(value.shape), "items": items} if self.shaped else items


class Integers(ArrayType):
    holds = "integers"
    c_type = "int64_t"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        return np.dtype(np.int64)

    def accept(self, value: object, dtype: str) -> Array:
        array = self.native(value)
        if array.dtype.kind not in "biu":
            raise self.mismatch(value)
        return array.astype(np.int64, copy=False)

    def compact(self, value: Array) -> Any:
        """A layer's values mostly fit a byte or two, and a pipe is far slower than a copy."""
        if value.size < _LONG:
            return self.binary(value)
        ends = np.min_scalar_type(value.min()), np.min_scalar_type(value.max())
        narrow = np.promote_types(*ends)
        if narrow.itemsize >= value.itemsize:
            return super().compact(value)
        narrowed = value.astype(narrow, order="C")
        return self._with_shape(value, (narrow.str, PickleBuffer(narrowed.data)))

    def _load_items(self, raw: object, item: np.dtype[Any], dtype: str) -> Array:
        if isinstance(raw, tuple):
            narrow, data = raw
            return np.frombuffer(data, narrow).astype(item)
        return super()._load_items(raw, item, dtype)


class Codes(ArrayType):
    """Any NaN is as good as another, and the spare high bits of an item do not count."""

    holds = "bit patterns"
    c_type = "void"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        return code_type(lookup(dtype))

    def accept(self, value: object, dtype: str) -> Array:
        array, item = self.native(value), self.item_type(dtype)
        if array.itemsize != item.itemsize:
            raise ValueError(f"expected {item.itemsize}-byte items for {dtype}, got {array.dtype}")
        return array.view(item)

    def load_item(self, raw: object, dtype: str) -> int:
        """An integer is a bit pattern, unless it is negative. A float is the number itself."""
        if isinstance(raw, float):
            return _exact_code(dtype, repr(raw))
        integer, element = INT.load(raw, dtype), lookup(dtype)
        is_negative_value = limits(element)[0] <= integer < 0
        return integer + 2**element.bits if is_negative_value else integer

    def numbers(self, value: Array, dtype: str) -> Array:
        return decode(dtype, _without_spare_bits(value, dtype))

    def differs(self, right: Array, got: Array, dtype: str) -> Any:
        if right.shape != got.shape:
            return True
        right, got = _without_spare_bits(right, dtype), _without_spare_bits(got, dtype)
        wrong = right != got
        if lookup(dtype).kind == "float" and wrong.any():
            wrong[wrong] = ~(_is_nan(right[wrong], dtype) & _is_nan(got[wrong], dtype))
        return wrong

    def canonical(self, value: Array, dtype: str) -> object:
        codes = _without_spare_bits(value, dtype).ravel()
        nan = _is_nan(codes, dtype)
        return _little_endian(codes[~nan]).tobytes().hex(), nan.tobytes().hex()

    def show(self, value: Array, dtype: str) -> str:
        text = super().show(value, dtype)
        return text[1:-1] if value.shape == (1,) and not self.shaped else text

    def show_item(self, item: int, dtype: str) -> str:
        return show_code(dtype, item)


class Reals(Codes):
    """An adapter sees float32 numbers. Everywhere else they are the codes of float32."""

    holds = "float32"
    c_type = "float"

    def item_type(self, dtype: str) -> np.dtype[Any]:
        return np.dtype(np.float32)

    def accept(self, value: object, dtype: str) -> Array:
        if self.native(value).dtype != np.float32:
            raise self.mismatch(value)
        return self.native(value)

    def load_item(self, raw: object, dtype: str) -> int:
        return super().load_item(raw, "float32")

    def numbers(self, value: Array, dtype: str) -> Array:
        return super().numbers(value.view(np.uint32), "float32")

    def differs(self, right: Array, got: Array, dtype: str) -> Any:
        return super().differs(right.view(np.uint32), got.view(np.uint32), "float32")

    def canonical(self, value: Array, dtype: str) -> object:
        return super().canonical(value.view(np.uint32), "float32")

    def show_item(self, item: int, dtype: str) -> str:
        return show_code("float32", item)


class Real(ValueType):
    name = "a float"
    c_type = "float"

    def accept(self, value: object, dtype: str) -> np.float32:
        if not isinstance(value, float | np.floating):
            raise self.mismatch(value)
        return np.float32(value)

    def load(self, raw: object, dtype: str) -> Any:
        return REALS.load([raw], dtype)[0]

    def literal(self, value: np.float32) -> int:
        return int(np.float32(value).view(np.uint32))

    def canonical(self, value: np.float32, dtype: str) -> object:
        return REALS.canonical(np.array([value]), dtype)

    def show(self, value: np.float32, dtype: str) -> str:
        return show_code("float32", self.literal(value))


def show_code(dtype: str, code: int) -> str:
    """A code in hex, and the number that it stands for."""
    element = lookup(dtype)
    text = f"0x{code:0{(element.bits + 3) // 4}X}"
    code &= 2**element.bits - 1
    if element.kind == "float":
        value = float(decode(dtype, code))
        if beyond := _beyond_float64(dtype, code):
            return f"{text} ({beyond})"
        digits = repr(value)
        return f"{text} ({digits if element.bits == 64 or len(digits) < 13 else f'{value:.9g}'})"
    if element.kind == "signed":
        return f"{text} ({sign_extend(np.array([code], np.uint64), element.bits)[0]})"
    if element.kind == "bool":
        return f"{text} ({ {0: 'false', 1: 'true'}.get(code, 'neither 0 nor 1') })"
    return f"{text} ({code})"


def _beyond_float64(dtype: str, code: int) -> str:
    """The value as a product, if a user's format reaches further than a float64 can."""
    if dtype in BUILT_IN:
        return ""
    number = read(lookup(dtype), np.array([code], np.uint64))
    if number.nan[0] or number.infinite[0] or not number.significand[0]:
        return ""
    exponent, sign = int(number.exponent[0]), "-" if number.negative[0] else ""
    return "" if abs(exponent) < 990 else f"{sign}{number.significand[0]} * 2^{exponent}"


def _listed(raw: object) -> list[object]:
    if not isinstance(raw, list):
        raise ValueError(f"expected a list, got {type(raw).__name__}")
    return raw


@cache_by_dtype
def _exact_code(dtype: str, number: str) -> int:
    """As text, -0 is not 0, and any NaN is another."""
    code = int(encode(dtype, float(number)))
    held = float(decode(dtype, code))
    if repr(held) != number:
        raise ValueError(f"{dtype} does not hold {number} exactly: write its bit pattern")
    return code


def _without_spare_bits(codes: Array, dtype: str) -> Array:
    bits = lookup(dtype).bits
    return codes if bits == 8 * codes.itemsize else codes & codes.dtype.type(2**bits - 1)


def _is_nan(codes: Array, dtype: str) -> Array:
    if dtype == "float32":  # the commonest by far
        return np.isnan(codes.view(np.float32))
    return read(lookup(dtype), codes).nan


def _little_endian(array: Array) -> Array:
    """Flat, in row-major order."""
    return (array if sys.byteorder == "little" else array.byteswap()).ravel()


VALUES, CODES, REALS, REAL = Integers(), Codes(), Reals(), Real()
