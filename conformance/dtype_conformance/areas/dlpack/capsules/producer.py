"""A producer that lends just the tensor that it is given, right or wrong, and counts releases."""

import ctypes
from typing import Any

from dtype_conformance.areas.dlpack.capsules import abi
from dtype_reference.dlpack.exchange import IS_COPIED, READ_ONLY, Ints, Managed

_ALIGNMENT = 256
# Noise on both sides of the data: a consumer that misreads a size gets wrong values, not a fault.
_MARGIN = 4096
# One that takes each bit for a byte reads eight times the data, so more noise follows, up to this.
_MOST_OVERRUN = 2**18
_NOISE = 0xA5

# Nothing that was lent is ever freed, so a consumer that holds on too long can be reported.
_LENT: list["Loan"] = []


class Loan:
    """One managed tensor in memory, with the capsule that holds it."""

    def __init__(self, tensor: Managed, has_deleter: bool, is_copy: bool) -> None:
        _LENT.append(self)
        self.is_copy = is_copy  # the consumer asked for one, and so may write to it
        self.deleter_calls = 0
        self.misuse = ""  # what would have broken a real producer
        flags = tensor.flags & ~READ_ONLY | IS_COPIED if is_copy else tensor.flags
        self._size = len(tensor.data)
        room = self._size + 2 * _MARGIN + min(8 * self._size, _MOST_OVERRUN)
        self._buffer = ctypes.create_string_buffer(bytes([_NOISE]) * room)
        self._address = (ctypes.addressof(self._buffer) + _MARGIN) // _ALIGNMENT * _ALIGNMENT
        ctypes.memmove(self._address, tensor.data, self._size)
        fields: dict[str, Any] = {
            "dl_tensor": abi.DLTensor(
                data=self._address if tensor.data else None,
                device_type=abi.CPU,
                ndim=len(tensor.shape),
                shape=_int64s(tensor.shape),
                strides=_int64s(tensor.strides),
                byte_offset=tensor.byte_offset,
                **tensor.descriptor._asdict(),
            ),
            "deleter": abi.Callback(self._delete) if has_deleter else abi.Callback(),
        }
        self._name = abi.VERSIONED if tensor.version else abi.LEGACY
        self._struct = (
            abi.DLManagedTensorVersioned(*tensor.version, flags=flags, **fields)
            if tensor.version
            else abi.DLManagedTensor(**fields)
        )
        self._destructor = abi.Callback(self._destroy)

    def capsule(self) -> object:
        return abi.new_capsule(ctypes.addressof(self._struct), self._name, self._destructor)

    def data(self) -> bytes:
        return ctypes.string_at(self._address, self._size)

    def _delete(self, struct: int | None) -> None:
        self.deleter_calls += 1
        if struct != ctypes.addressof(self._struct):
            self.misuse = "the deleter's argument was not the managed tensor"
        # As if it were freed: whoever still reads it gets wrong values.
        ctypes.memset(self._address, _NOISE, self._size)

    def _destroy(self, capsule: int) -> None:
        if abi.is_named_at(capsule, self._name):
            if self._struct.deleter:
                self._delete(ctypes.addressof(self._struct))
        elif not abi.is_named_at(capsule, used := abi.USED[self._name]):
            self.misuse = f"the consumed capsule was not renamed to {used.decode()}"


class Producer:
    """What `from_dlpack` is given. Each request gets a loan of its own, as from a real array."""

    def __init__(self, tensor: Managed, has_deleter: bool = True) -> None:
        self.tensor = tensor
        self.loans: list[Loan] = []
        self.was_approached = False
        self.max_version: Ints | None = None  # the highest that the consumer has asked for
        self._has_deleter = has_deleter
        self._capsules: list[object] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        self.was_approached = True
        return abi.CPU, 0

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: Ints | None = None,
        dl_device: object = None,
        copy: bool | None = None,
    ) -> object:
        self.was_approached = True
        if max_version and max_version[0] > 0:
            self.max_version = max(tuple(max_version), self.max_version or ())
        elif self.tensor.version:
            raise BufferError("it asked for a legacy capsule, and this check needs a versioned one")
        self.loans.append(Loan(self.tensor, self._has_deleter, bool(copy)))
        self._capsules.append(self.loans[-1].capsule())
        return self._capsules[-1]

    def drop_capsules(self) -> None:
        """Call this after `from_dlpack`.

        A destructor that is written in Python would lose the exception of a consumer that drops
        the capsule while it raises one, so the last reference is kept until now.
        """
        self._capsules.clear()


def _int64s(numbers: Ints | None) -> Any:
    return (ctypes.c_int64 * len(numbers))(*numbers) if numbers else None
