"""What a DLPack producer and consumer decide, with bytes in place of pointers."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtype_reference.dlpack.descriptors import Descriptor, describe, dtype_of, item_bits
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_reference.storage.packing import pack, unpack

Ints = tuple[int, ...]
Deleter = Callable[[], None] | None

VERSION = 1, 4
READ_ONLY, IS_COPIED, IS_PADDED = 1, 2, 4


class Managed(NamedTuple):
    """A managed tensor. Without a version it is the legacy struct, which has no flags either."""

    descriptor: Descriptor
    shape: Ints
    strides: Ints | None  # None is NULL
    data: bytes
    byte_offset: int = 0
    version: Ints | None = None
    flags: int = 0


def compact_strides(shape: Ints) -> Ints:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def item_indices(shape: Ints, strides: Ints | None) -> Array:
    """How many items from the first each item lies, in an array of this shape."""
    steps = strides or compact_strides(shape)
    return np.asarray(np.tensordot(steps, np.indices(shape), 1), int)


def read_codes(tensor: Managed) -> Array:
    """The bit pattern of each element, in the tensor's shape. Lanes lengthen the last axis."""
    _, bits, lanes = tensor.descriptor
    step = item_bits(tensor.descriptor, bool(tensor.flags & IS_PADDED))
    item_offsets = 8 * tensor.byte_offset + step * item_indices(tensor.shape, tensor.strides)
    lane_offsets = bits * np.arange(lanes)
    codes = _codes_at(tensor.data, np.add.outer(item_offsets, lane_offsets).ravel(), bits)
    shape = tensor.shape
    if lanes > 1:
        shape = (*shape[:-1], math.prod(shape[-1:]) * lanes)
    return codes.reshape(shape)


def _codes_at(data: bytes, offsets: Array, bits: int) -> Array:
    """The code that starts at each of these bits."""
    unsigned = f"uint{bits}"
    codes = np.empty(offsets.size, code_type(lookup(unsigned)))
    places, phases = np.divmod(offsets, bits)
    if (places < 0).any():
        raise ValueError("an element lies before the data")
    # Codes that start a whole number of widths apart belong to one dense stream.
    for phase in np.flatnonzero(np.bincount(phases)).tolist():
        is_own = phases == phase
        own_places = places[is_own]
        codes[is_own] = unpack(unsigned, data, int(own_places.max()) + 1, phase)[own_places]
    return codes


def import_tensor(tensor: Managed) -> tuple[str, Array]:
    """The dtype and the codes that a consumer reads, unless it has to refuse."""
    if tensor.version and tensor.version[0] != VERSION[0]:
        raise ValueError(f"the layout of major version {tensor.version[0]} is unknown")
    return dtype_of(tensor.descriptor), read_codes(tensor)


def export_tensor(
    dtype: str, memory: Array, shape: Ints, strides: Ints, start: int, versioned: bool
) -> Managed:
    """Export the view whose first element is `memory[start]`. `memory` holds bit patterns.

    The data is made compact: an offset cannot point inside a byte, and the header explains no
    strides for packed elements.
    """
    descriptor = describe(dtype)
    codes = memory[start + item_indices(shape, strides)]
    data = pack(f"uint{item_bits(descriptor)}", codes)
    version = VERSION if versioned else None
    return Managed(descriptor, shape, compact_strides(shape), data, version=version)


def export_flags(read_only: bool, copied: bool) -> int:
    return (READ_ONLY if read_only else 0) | (IS_COPIED if copied else 0)


def is_writable(tensor: Managed) -> bool:
    return not tensor.flags & READ_ONLY


class Capsule:
    """Owns a managed tensor until a consumer takes it over. The deleter may be NULL."""

    def __init__(self, tensor: Managed, deleter: Deleter) -> None:
        self.tensor = tensor
        self._deleter = deleter

    def take(self) -> Deleter:
        """Mark the capsule as used. The deleter is now the caller's to call."""
        deleter, self._deleter = self._deleter, None
        return deleter

    def drop(self) -> None:
        _release(self._deleter)


class Borrowed:
    """An imported tensor. It and each capsule made from it keep the producer's memory alive."""

    def __init__(self, capsule: Capsule) -> None:
        # A refusal leaves the capsule unused, so that its destructor calls the deleter.
        self.dtype, self.codes = import_tensor(capsule.tensor)
        self._tensor = capsule.tensor
        self._deleter = capsule.take()
        self._users = 1

    def export(self) -> Capsule:
        self._users += 1
        return Capsule(self._tensor, self.drop)

    def drop(self) -> None:
        self._users -= 1
        if not self._users:
            _release(self._deleter)


def _release(deleter: Deleter) -> None:
    if deleter:
        deleter()
