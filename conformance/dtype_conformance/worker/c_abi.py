"""How an operation becomes a function of dtypeproof.h, for the loader and the self-test alike."""

import ctypes
import math
from typing import Any, Literal, NamedTuple

import numpy as np

from dtype_spec.calls import Field, Operation, Values
from dtype_spec.dtypes import WIDTHS
from dtype_spec.kinds import BYTES, CODES, DTYPE, FLAG, INTS, REAL, REALS, TEXT, VALUES
from dtype_spec.operations import casts, quantization, storage

C_OPERATIONS = {op.name: op for module in (storage, casts, quantization) for op in module.ALL}

OK, REFUSED, UNSUPPORTED = range(3)
# In the order of the header's enum. A dtype has the last kind that starts its name.
KINDS = ("bool", "int", "uint", "float", "sym", "asym", "sym_int32")
# The top bit is set, so padding that is left unwritten is never zero.
DIRT = 0xA5

ARRAYS = (INTS, BYTES, VALUES, CODES, REALS)
CTYPES: dict[str, Any] = {
    "bool": ctypes.c_uint8,
    "const char *": ctypes.c_char_p,
    "float": ctypes.c_float,
    "int64_t": ctypes.c_int64,
    "size_t": ctypes.c_size_t,
    "uint64_t": ctypes.c_uint64,
    "uint8_t": ctypes.c_uint8,
}

_IN_PLACE = ("pack_into", "bool_set", "bool_fill")
_KIND_TYPES = {
    BYTES: "uint8_t",
    CODES: "void",
    DTYPE: "const char *",
    FLAG: "bool",
    INTS: "size_t",
    REAL: "float",
    REALS: "float",
    TEXT: "const char *",
}
_INT_TYPES = {
    **dict.fromkeys(("bits", "bytes", "count", "index", "offset"), "size_t"),
    **dict.fromkeys(("least", "greatest"), "uint64_t"),
}


class Parameter(NamedTuple):
    name: str
    role: Literal["dtype", "value", "in", "length", "in-out", "out"]
    field: Field


def parameters(operation: Operation) -> list[Parameter]:
    """The arguments, each array with its length after it, and then a pointer to each result."""
    listed = []
    in_place = operation.name in _IN_PLACE
    for field in operation.arguments:
        name = "symbol" if field.name == "operator" else field.name  # a keyword of C++
        if field.kind not in ARRAYS:
            listed.append(Parameter(name, "dtype" if field.kind is DTYPE else "value", field))
            continue
        listed.append(
            Parameter(name, "in-out" if in_place and field.kind is BYTES else "in", field)
        )
        if name not in operation.elementwise[:-1]:
            length = {INTS: "rank", BYTES: f"{name}_size"}.get(field.kind, "count")
            listed.append(Parameter(length, "length", field))
    for field in () if in_place else operation.results:
        name = "out" if len(operation.results) == 1 else f"out_{field.name}"
        listed.append(Parameter(name, "out", field))
    return listed


def c_type(field: Field) -> str:
    """The type of the value, or of each of its items."""
    return _KIND_TYPES.get(field.kind) or _INT_TYPES.get(field.name, "int64_t")


def item_type(field: Field, args: Values) -> np.dtype[Any]:
    if field.kind is CODES:
        return CODES.item_type(args[field.of])
    return np.dtype(np.uintp if field.kind in (DTYPE, TEXT) else CTYPES[c_type(field)])


def kind_of(dtype: str) -> int:
    return max(
        i for i, kind in enumerate(KINDS) if dtype.replace("bfloat", "float").startswith(kind)
    )


def _element_count(operation: Operation, args: Values) -> int:
    """How many elements the call is about."""
    if "count" in args or "shape" in args:
        return int(args["count"] if "count" in args else math.prod(args["shape"]))
    return next(len(args[f.name]) for f in operation.arguments if f.kind in (VALUES, CODES, REALS))


def result_length(operation: Operation, field: Field, args: Values) -> int:
    """How many items the right result has."""
    if field.kind not in ARRAYS:
        return 1
    if field.kind is INTS:
        return len(args[field.name])
    count = _element_count(operation, args)
    return (count * WIDTHS[args[field.of]] + 7) // 8 if field.kind is BYTES else count


def buffer_size(operation: Operation, role: str, field: Field, args: Values) -> int:
    count = result_length(operation, field, args) if role == "out" else len(args[field.name])
    return count * item_type(field, args).itemsize


def inexpressible(operation: Operation, args: Values) -> str | None:
    """Why C cannot make this call on a 64-bit machine, if it cannot."""
    for name, value in args.items():
        type_name = c_type(operation.parameters[name])
        low, high = (0, 2**64) if type_name == "size_t" else (-(2**63), 2**63)
        for number in value if isinstance(value, tuple) else (value,):
            if isinstance(number, int) and not low <= number < high:
                return f"`{name}` is a {type_name}, which cannot be {number}"
    return None
