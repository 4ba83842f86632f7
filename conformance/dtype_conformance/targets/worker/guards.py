"""Buffers that end, or start, at a guard page, and a record of the access that touched one."""

import ctypes
import mmap
import signal
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dtype_conformance.targets.worker.last_words import STACK_OVERFLOW

Edge = Literal["end", "start"]

_GUARD = 2**20
_NO_ACCESS = 0
_SA_SIGINFO, _SA_ONSTACK = 4, 0x08000000
_HANDLER_STACK_BYTES = 2**20
# A frame that does not fit ends no further than this under the stack.
_LARGEST_FRAME = 2**30

_libc = ctypes.CDLL(None)
_libc.mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
_slots: list["_Slot"] = []
# Shared with forks, so that a fault is known even if the library goes on to end its process.
_fault = (ctypes.c_char * 200).from_buffer(mmap.mmap(-1, 200))


class _Slot:
    """Room for one buffer, between two guards. Beyond each is a page that is never opened."""

    def __init__(self, size: int) -> None:
        self.room = max(_GUARD, 1 << size.bit_length())
        margin = _GUARD + mmap.PAGESIZE
        memory = mmap.mmap(-1, self.room + 2 * margin, mmap.MAP_PRIVATE)
        self.bytes = np.frombuffer(memory, np.uint8, self.room, margin)
        self.floor: int = self.bytes.ctypes.data
        self._guards = self.floor - _GUARD, self.floor + self.room
        _libc.mprotect(self.floor - margin, margin, _NO_ACCESS)
        _libc.mprotect(self.floor + self.room, margin, _NO_ACCESS)
        self.name, self.start, self.size = "", self.floor, 0
        self._readable: set[int] = set()

    def admit(self, address: int) -> bool:
        """If this is in a guard, record it and let the access through, so that the call ends.

        The guard first opens for reading alone. A second fault there can only be a write.
        """
        guard = next((g for g in self._guards if g <= address < g + _GUARD), None)
        if guard is None:
            return False
        wrote = guard in self._readable
        self._readable.add(guard)
        _libc.mprotect(guard, _GUARD, mmap.PROT_READ | mmap.PROT_WRITE * wrote)
        where = "before the start" if address < self.start else "past the end"
        _fault.value = (
            f"{'wrote' if wrote else 'read'} {where} of `{self.name}`: "
            f"byte {address - self.start} of a {self.size}-byte buffer"
        ).encode()
        return True

    def close_guards(self) -> None:
        while self._readable:
            _libc.mprotect(self._readable.pop(), _GUARD, _NO_ACCESS)


def place(index: int, name: str, size: int, edge: Edge) -> tuple[int, Any]:
    """The address and the bytes of a call's `index`th buffer, with a guard right at this edge."""
    if index == len(_slots) or _slots[index].room < size:
        _slots[index : index + 1] = [_Slot(size)]
    slot = _slots[index]
    offset = slot.room - size if edge == "end" else 0
    slot.name, slot.start, slot.size = name, slot.floor + offset, size
    return slot.start, slot.bytes[offset : offset + size]


def take_fault() -> str:
    """What touched a guard since this was last called, if anything did."""
    fault = _fault.value.decode()
    if fault:
        _fault.value = b""
        for slot in _slots:
            slot.close_guards()
    return fault


class _SignalInfo(ctypes.Structure):
    _fields_ = ("numbers", ctypes.c_int * 3), ("address", ctypes.c_size_t)


_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)


class _SignalAction(ctypes.Structure):
    _fields_ = (
        ("handler", _Handler),
        ("mask", ctypes.c_char * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class _SignalStack(ctypes.Structure):
    _fields_ = ("start", ctypes.c_void_p), ("flags", ctypes.c_int), ("size", ctypes.c_size_t)


@cache  # which also keeps the handler and its stack alive
def watch() -> object:
    """Start to record faults. The layouts are Linux's: elsewhere a fault is a plain crash."""
    previous = _SignalAction()

    def on_fault(number: int, info: Any, context: object) -> None:
        address, is_sent = info.contents.address, info.contents.numbers[2] <= 0
        if any(slot.admit(address) for slot in _slots):
            return
        # The access is made again on return, and then meets the default action or a sanitizer's.
        _libc.sigaction(number, ctypes.byref(previous), None)
        if is_sent:
            _libc["raise"](number)
        elif not _fault.value and _is_under_the_stack(address):
            _fault.value = STACK_OVERFLOW.encode()

    # The signal module runs its handlers later, and the faulting instruction cannot wait.
    action = _SignalAction(_Handler(on_fault), b"", _SA_SIGINFO)
    room = ctypes.create_string_buffer(_HANDLER_STACK_BYTES)
    if sys.platform == "linux":
        # A full stack has no room for the handler. From 3.14, Python holds code to its own stack.
        if sys.version_info < (3, 14):
            stack = _SignalStack(ctypes.addressof(room), 0, len(room))
            _libc.sigaltstack(ctypes.byref(stack), None)
            action.flags |= _SA_ONSTACK
        _libc.sigaction(signal.SIGSEGV, ctypes.byref(action), ctypes.byref(previous))
    return action, room


def _is_under_the_stack(address: int) -> bool:
    """Whether it lies in the unmapped gap that the main thread's stack grows into."""
    for below, mapping in pairwise(Path("/proc/self/maps").read_bytes().splitlines()):
        if mapping.endswith(b"[stack]"):
            gap_start = int(below.split()[0].partition(b"-")[2], 16)
            gap_end = int(mapping.partition(b"-")[0], 16)
            return max(gap_start, gap_end - _LARGEST_FRAME) <= address < gap_end
    return False
