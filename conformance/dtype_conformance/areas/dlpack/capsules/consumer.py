"""A consumer that reads whatever a capsule holds, without interpreting its type code."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dtype_conformance.areas.dlpack.capsules import abi
from dtype_reference.dlpack.descriptors import Descriptor, item_bits
from dtype_reference.dlpack.exchange import IS_PADDED, VERSION, Managed, compact_strides
from dtype_reference.storage.sizes import whole_bytes

# Far more than any tensor that a check asks for.
_MAX_RANK = 64
_MAX_BYTES = 2**24
_MAX_GAP_BYTES = 2**20


class BadCapsuleError(Exception):
    """What was exported is no DLPack tensor that can be read."""


class Lent:
    """The managed tensor in a capsule, which stays unconsumed."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule
        self._name = abi.VERSIONED if abi.is_named(capsule, abi.VERSIONED) else abi.LEGACY
        if not abi.is_named(capsule, self._name):
            raise BadCapsuleError(f"`__dlpack__` returned {capsule!r}")
        self.versioned = self._name == abi.VERSIONED
        struct = abi.DLManagedTensorVersioned if self.versioned else abi.DLManagedTensor
        self._struct: Any = struct.from_address(abi.pointer_in(capsule, self._name))

    @contextmanager
    def consumed(self) -> Iterator["Lent"]:
        """Take the tensor over from its capsule, and call its deleter at the end."""
        abi.rename(self._capsule, abi.USED[self._name])
        try:
            yield self
        finally:
            if self._struct.deleter:
                self._struct.deleter(ctypes.addressof(self._struct))

    def read(self) -> Managed:
        """A copy of the fields, and of the bytes from the lowest item to the highest."""
        version = (self._struct.major, self._struct.minor) if self.versioned else None
        if version and version[0] != VERSION[0]:
            raise BadCapsuleError(f"its major version is {version[0]}")
        flags = self._struct.flags if self.versioned else 0
        raw = self._struct.dl_tensor
        if raw.device_type != abi.CPU:
            raise NotImplementedError(
                f"its tensor is on device type {raw.device_type}, not the CPU"
            )
        if not 0 <= raw.ndim <= _MAX_RANK or (raw.ndim and not raw.shape):
            raise BadCapsuleError(f"it has rank {raw.ndim}, and no such shape")
        descriptor = Descriptor(raw.code, raw.bits, raw.lanes)
        shape = tuple(raw.shape[: raw.ndim])
        strides = tuple(raw.strides[: raw.ndim]) if raw.strides else None
        elements = math.prod(max(size, 1) for size in shape) * raw.lanes
        if min(shape, default=0) < 0 or not 0 < elements * raw.bits <= 8 * _MAX_BYTES:
            raise BadCapsuleError(f"it has shape {shape} and {descriptor}")
        tensor = Managed(descriptor, shape, strides, b"", 0, version, flags)
        if 0 in shape:
            return tensor
        before, after = _reach(tensor)
        if not raw.data:
            raise BadCapsuleError(f"it has shape {shape}, and its data is NULL")
        if before + after > whole_bytes(elements * max(raw.bits, 8)) + _MAX_GAP_BYTES:
            raise BadCapsuleError(f"its strides {strides} reach across {before + after} bytes")
        data = ctypes.string_at(self.first_item() - before, before + after)
        return tensor._replace(data=data, byte_offset=before)

    def overwrite_first_byte(self) -> None:
        ctypes.memset(self.first_item(), 0, 1)

    def first_item(self) -> int:
        raw = self._struct.dl_tensor
        # A pointer's width, since an offset that points backwards has wrapped around.
        return ctypes.c_size_t(raw.data + raw.byte_offset).value


def request(tensor: Any, versioned: bool, **options: bool) -> Lent:
    """Ask an array for a capsule. Its refusal is raised as `NotImplementedError`."""
    try:
        export = tensor.__dlpack__
        try:
            capsule = export(max_version=VERSION, **options) if versioned else export()
        except TypeError:
            if options or not versioned:
                raise
            capsule = export()  # it is older than `max_version`
    except Exception as error:
        raise NotImplementedError(f"it refuses the export: {one_line(error)}") from None
    return Lent(capsule)


def one_line(error: Exception) -> str:
    """Some libraries put a C++ backtrace under their message."""
    return f"{type(error).__name__}: {error}".splitlines()[0]


def _reach(tensor: Managed) -> tuple[int, int]:
    """How many bytes of the tensor lie before the start of its first item, and from there on."""
    step = item_bits(tensor.descriptor, bool(tensor.flags & IS_PADDED))
    strides = tensor.strides or compact_strides(tensor.shape)
    ends = [(size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True)]
    before, after = -sum(min(end, 0) for end in ends), sum(max(end, 0) for end in ends)
    return whole_bytes(before * step), whole_bytes((after + 1) * step)
