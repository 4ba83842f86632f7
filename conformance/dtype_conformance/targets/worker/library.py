"""A shared library that implements dtypeproof.h, as a module that follows the adapter contract."""

import contextlib
import ctypes
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from dtype_conformance.targets.worker import c_abi, guards
from dtype_conformance.targets.worker.adapter import FaultError
from dtype_conformance.targets.worker.offers import nearest
from dtype_reference.dtypes import lookup_any
from dtype_reference.files.header import Tensors
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.defined import cache_by_dtype
from dtype_spec.disk import WITH_FILES
from dtype_spec.errors import NoVerdictError
from dtype_spec.tensor_files import TENSORS
from dtype_spec.values import BYTES, Flag, Int, Ints, Text

MAX_BUFFER_BYTES = 2**30
# A buffer can touch only one guard, so a call is made once for each edge. One with a buffer of
# this size is made for the end alone, which keeps a sweep at the speed of its cast.
_LONG_BUFFER_BYTES = 2**16
# Each guarded buffer takes a mapping of its own, and a file may have thousands of tensors.
_GUARDED_TENSORS = 8
_UNSET = int.from_bytes([c_abi.DIRT] * ctypes.sizeof(ctypes.c_size_t), "little")


def load_library(path: Path) -> SimpleNamespace:
    guards.watch()
    try:
        library = ctypes.CDLL(str(path.resolve()))
    except OSError as error:
        raise NoVerdictError(str(error).removeprefix(f"{path.resolve()}: ")) from None
    offered: dict[str, object] = {
        name: _Function(library, operation)
        for name, operation in c_abi.C_OPERATIONS.items()
        if hasattr(library, f"dtp_{name}")
    }
    notes = list(_slips(path, library))
    if not offered:
        raise NoVerdictError(
            "it exports no function of dtypeproof.h, such as dtp_nbytes or dtp_cast. "
            + (" ".join(notes) or "`dtypeproof init c` writes a shim to start from.")
        )
    for setting in "library", "profile":
        if hasattr(library, f"dtp_{setting}"):
            offered[setting.upper()] = _text(library[f"dtp_{setting}"])
    return SimpleNamespace(**offered, _dtypeproof_notes=notes)


def _slips(path: Path, library: ctypes.CDLL) -> Iterator[str]:
    """A sentence on each symbol that seems meant for dtypeproof.h and will never be used."""
    known = ["library", "profile", *c_abi.C_OPERATIONS]
    known += [f"{op.name}_{o.name}" for op in c_abi.C_OPERATIONS.values() for o in op.options]
    missing = [name for name in known if not hasattr(library, f"dtp_{name}")]
    content = path.read_bytes()
    for name in missing:
        if f"_Z{len('dtp_' + name)}dtp_{name}".encode() in content:
            yield f"`dtp_{name}` is a C++ overload, so it is never called. Compare its signature."
    for name in sorted({found.decode() for found in re.findall(rb"dtp_(\w+)\0", content)}):
        is_unknown = name not in known and hasattr(library, f"dtp_{name}")
        if is_unknown and (meant := nearest(name, missing)):
            yield f"`dtp_{name}` is not in dtypeproof.h. Did you mean `dtp_{meant}`?"


class _DType(ctypes.Structure):
    _fields_ = ("name", ctypes.c_char_p), ("kind", ctypes.c_int), ("bits", ctypes.c_int)


@cache_by_dtype
def _dtype(name: str) -> object:
    return ctypes.pointer(_DType(name.encode(), c_abi.kind_of(name), lookup_any(name).bits))


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.POINTER(_DType)),
        ("shape", ctypes.POINTER(ctypes.c_size_t)),
        ("rank", ctypes.c_size_t),
        ("data", ctypes.POINTER(ctypes.c_uint8)),
        ("data_size", ctypes.c_size_t),
    )


def _tensors(tensors: Tensors, edge: guards.Edge) -> object:
    """An array of dtp_tensor, which keeps alive all that it points to."""
    array = (_Tensor * len(tensors))()
    for index, (name, (dtype, shape, data)) in enumerate(tensors.items()):
        data_type = ctypes.c_uint8 * len(data)
        if index < _GUARDED_TENSORS:
            address, memory = guards.place(index, f"tensors[{index}].data", len(data), edge)
            memory[:] = np.frombuffer(data, np.uint8)
            own = data_type.from_address(address)
        else:
            own = data_type.from_buffer_copy(data)
        dimensions = (ctypes.c_size_t * len(shape))(*shape)
        array[index] = _Tensor(name.encode(), _dtype(dtype), dimensions, len(shape), own, len(data))
    return array


class _Function:
    def __init__(self, library: ctypes.CDLL, operation: Operation) -> None:
        self._operation = operation
        self._function = library[f"dtp_{operation.name}"]
        self._parameters = c_abi.parameters(operation)
        self._options = {}
        for option in operation.options:
            with contextlib.suppress(ValueError):  # the shim does not define it
                symbol = f"dtp_{operation.name}_{option.name}"
                self._options[option] = c_abi.CTYPES[option.type.c_type].in_dll(library, symbol)
        self._names = [field.name for field in (*operation.arguments, *self._options)]
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in self._names]
        )

    def __call__(self, *arguments: object, **options: object) -> object:
        args = dict(zip(self._names, arguments, strict=False)) | options
        if reason := c_abi.inexpressible(self._operation, args):
            raise NotImplementedError(reason)
        for option, variable in self._options.items():
            variable.value = _scalar(args.get(option.name, option.default))
        args = c_abi.with_shape(self._operation, args)
        results, longest = self._call(args, "end")
        # A second call would meet the file that the first has saved.
        if longest < _LONG_BUFFER_BYTES and self._operation.name not in WITH_FILES:
            self._call(args, "start")
        return results[0] if len(results) == 1 else tuple(results)

    def _call(self, args: Values, edge: guards.Edge) -> tuple[list[object], int]:
        """The results, and the size of the longest buffer."""
        passed: list[object] = []
        buffers: list[tuple[str, Field, Any]] = []
        lent: dict[str, list[Any]] = {}  # for each result of any length, its pointer and length
        for parameter in self._parameters:
            name, role, field, _ = parameter
            if role == "dtype":
                passed.append(_dtype(args[field.name]))
            elif role == "value":
                passed.append(c_abi.CTYPES[field.type.c_type](_scalar(args[field.name])))
            elif role == "length":
                passed.append(ctypes.c_size_t(c_abi.length(parameter, args)))
            elif field.type is TENSORS:
                passed.append(_tensors(args[field.name], edge))
            elif role in ("out-pointer", "out-length"):
                lent.setdefault(field.name, []).append(ctypes.c_size_t(_UNSET))
                passed.append(ctypes.byref(lent[field.name][-1]))
            else:
                address, buffer = self._buffer(len(buffers), name, role, field, args, edge)
                buffers.append((role, field, buffer))
                passed.append(ctypes.c_void_p(address))
        status = self._function(*passed)
        if fault := guards.take_fault():
            raise FaultError(fault)
        if status == c_abi.UNSUPPORTED:
            raise NotImplementedError("it returned DTP_UNSUPPORTED")
        if status == c_abi.REFUSED:
            raise ValueError("it returned DTP_REFUSED")
        if status != c_abi.OK:
            raise FaultError(f"returned {status}, which is not a dtp_status")
        written = {field.name: buffer for role, field, buffer in buffers if role != "in"}
        results = []
        for field in c_abi.given_results(self._operation):
            if field.any_length:
                written[field.name] = _copy_of_lent(field, args, *lent[field.name])
            results.append(_result(field, written[field.name]))
        return results, max((buffer.nbytes for _, _, buffer in buffers), default=0)

    def _buffer(
        self, index: int, name: str, role: str, field: Field, args: Values, edge: guards.Edge
    ) -> tuple[int, Any]:
        item = c_abi.item_type(field, args)
        size = c_abi.buffer_size(self._operation, role, field, args)
        if size > MAX_BUFFER_BYTES:
            raise NotImplementedError(f"`{name}` would be over {MAX_BUFFER_BYTES // 2**30} GiB")
        address, memory = guards.place(index, name, size, edge)
        buffer = memory.view(item)
        if role == "out":
            memory.fill(0 if isinstance(field.type, Text) else c_abi.DIRT)
            buffer = buffer.reshape(field.shape(args)) if field.shape else buffer
        else:
            value = args[field.name]
            buffer[:] = np.frombuffer(value, item) if field.type is BYTES else c_abi.flat(value)
        return address, buffer


def _copy_of_lent(field: Field, args: Values, pointer: Any, length: Any) -> Any:
    item = c_abi.item_type(field, args)
    if length.value == _UNSET or (length.value and pointer.value in (0, _UNSET)):
        raise FaultError(f"returned DTP_OK without setting the {field.name}")
    if length.value * item.itemsize > MAX_BUFFER_BYTES:
        raise FaultError(f"returned DTP_OK with a length of {length.value} for the {field.name}")
    return np.frombuffer(ctypes.string_at(pointer.value, length.value * item.itemsize), item)


def _scalar(value: object) -> object:
    return value.encode() if isinstance(value, str) else value


def _result(field: Field, buffer: Any) -> object:
    if field.type is BYTES:
        return buffer.tobytes()
    if isinstance(field.type, Ints):
        return tuple(buffer.tolist())
    if isinstance(field.type, Text):
        if not buffer[0]:
            raise FaultError(f"returned DTP_OK without setting the {field.name}")
        return _text(int(buffer[0]))
    if isinstance(field.type, Flag | Int) and set(buffer.tobytes()) == {c_abi.DIRT}:
        raise FaultError(f"returned DTP_OK without setting the {field.name}")
    return buffer.copy() if field.type.c_length else buffer[0]


def _text(address: Any) -> str:
    return ctypes.string_at(address).decode(errors="replace")
