"""What a faulty loop does to one axis of an array."""

from typing import Any, Literal

import numpy as np

from dtype_reference.dtypes import Array

Axis = Literal["rows", "columns", "flat"]


def along(value: Any, axis: Axis) -> Array:
    """A copy of an argument or a result, with this axis first."""
    array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
    if axis == "flat":
        return np.array(array).ravel()
    return np.array(array if axis == "rows" else np.moveaxis(array, -1, 0), order="C")


def length_along(value: Any, axis: Axis) -> int:
    if axis == "flat":
        return len(value) if isinstance(value, bytes) else int(value.size)
    return int(value.shape[0 if axis == "rows" else -1]) if value.ndim > 1 else 0


def put_back(changed: Array, value: Any, axis: Axis) -> Any:
    """In the form that the value had."""
    if isinstance(value, bytes):
        return changed.tobytes()
    array = np.moveaxis(changed, 0, -1) if axis == "columns" else changed
    return np.ascontiguousarray(array).reshape(value.shape)


def wrapped(period: int, array: Array) -> Array:
    return array.take(np.arange(len(array)) % period, axis=0)


def with_tail_lost(tile: int, array: Array) -> Array:
    array[_tail(tile, array)] = 0
    return array


def with_tail_stale(tile: int, array: Array) -> Array:
    """The tail is what the tile before it held."""
    tail = _tail(tile, array)
    array[tail] = array[tail.start - tile : len(array) - tile]
    return array


def with_tail_a_bit_off(tile: int, array: Array) -> Array:
    bits = array.view(f"u{array.itemsize}")
    bits[_tail(tile, array)] ^= 1
    return array


def with_pairs_swapped(array: Array) -> Array:
    places = np.arange(len(array)) ^ 1
    return array.take(places.clip(max=len(array) - 1), axis=0)


def _tail(tile: int, array: Array) -> slice:
    return slice(len(array) - len(array) % tile, None)
