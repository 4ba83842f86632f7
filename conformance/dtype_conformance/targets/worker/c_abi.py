"""How an operation becomes a function of dtypeproof.h, for the loader and the self-test alike."""

import ctypes
import math
from typing import Any, Literal, NamedTuple

import numpy as np

from dtype_reference import nbytes
from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import ArrayType
from dtype_spec.calls import ANY_RANK, Field, Operation, Values
from dtype_spec.operations import OPERATIONS
from dtype_spec.tensor_files import SAVED
from dtype_spec.values import BYTES, DTYPE, INTS, Text

C_OPERATIONS = {name: operation for name, operation in OPERATIONS.items() if operation.in_c}

OK, REFUSED, UNSUPPORTED = range(3)
# The header's names for the kinds of dtype, in its order.
KINDS = {
    "bool": "DTP_BOOL",
    "signed": "DTP_INT",
    "unsigned": "DTP_UINT",
    "float": "DTP_FLOAT",
    "symmetric": "DTP_SYM",
    "asymmetric": "DTP_ASYM",
    "sym_int32": "DTP_SYM_INT32",
    "block": "DTP_BLOCK",
}
# The top bit is set, so padding that is left unwritten is never zero.
DIRT = 0xA5

CTYPES: dict[str, Any] = {
    "bool": ctypes.c_uint8,
    "const char *": ctypes.c_char_p,
    "float": ctypes.c_float,
    "int64_t": ctypes.c_int64,
    "size_t": ctypes.c_size_t,
    "uint64_t": ctypes.c_uint64,
    "uint8_t": ctypes.c_uint8,
}

_SHAPE = Field("shape", INTS)


class Parameter(NamedTuple):
    name: str
    # For a result of any length, the shim sets a pointer to memory of its own, and a length.
    role: Literal["dtype", "value", "in", "length", "in-out", "out", "out-pointer", "out-length"]
    field: Field
    axis: int = 0  # of a length


def parameters(operation: Operation) -> list[Parameter]:
    """The arguments, each array with its lengths after it, and then a pointer to each result."""
    listed: list[Parameter] = []
    written_over = [field.name for field in operation.results if operation.in_place]
    for field in operation.arguments:
        name = "symbol" if field.name == "operator" else field.name  # a keyword of C++
        if not field.type.c_length:
            listed.append(Parameter(name, "dtype" if field.type is DTYPE else "value", field))
            continue
        listed.append(Parameter(name, "in-out" if name in written_over else "in", field))
        if name not in operation.elementwise[:-1]:
            # Arrays that share a length are told it once.
            listed += [new for new in _lengths(field) if new.name not in [p.name for p in listed]]
    for field in () if operation.in_place else given_results(operation):
        name = "out" if len(operation.results) == 1 else f"out_{field.name}"
        if field.any_length:
            length_name = f"out_{field.type.c_length.format(field.name)}"
            listed.append(Parameter(name, "out-pointer", field))
            listed.append(Parameter(length_name, "out-length", field))
        else:
            listed.append(Parameter(name, "out", field))
    return listed


def given_results(operation: Operation) -> list[Field]:
    """The results that the function gives. A saver's is read from the disk."""
    return [field for field in operation.results if field.type is not SAVED]


def _lengths(field: Field) -> list[Parameter]:
    if field.axes == ANY_RANK:
        return [Parameter("shape", "in", _SHAPE), Parameter("rank", "length", _SHAPE)]
    if field.axes:
        return [Parameter(name, "length", field, axis) for axis, name in enumerate(field.axes)]
    return [Parameter(field.type.c_length.format(field.name), "length", field)]


def with_shape(operation: Operation, args: Values) -> Values:
    """The arguments, with the shape that C is told beside an array of any rank."""
    tensors = [args[field.name] for field in operation.arguments if field.axes == ANY_RANK]
    return args | {"shape": tensors[0].shape} if tensors else args


def length(parameter: Parameter, args: Values) -> int:
    value = args[parameter.field.name]
    return int(value.shape[parameter.axis]) if parameter.field.axes else len(flat(value))


def flat(value: Any) -> Any:
    """The items of an argument, in the order in which its buffer has them."""
    return value.ravel() if isinstance(value, np.ndarray) else value


def item_type(field: Field, args: Values) -> np.dtype[Any]:
    if isinstance(field.type, ArrayType):
        return field.type.item_type(field.dtype(args))
    return np.dtype(np.uintp if isinstance(field.type, Text) else CTYPES[field.type.c_type])


def kind_of(name: str) -> int:
    """The dtype's place in the header's enum."""
    dtype = lookup_any(name)
    return list(KINDS).index(name if name == "sym_int32" else dtype.quantization or dtype.kind)


def result_length(operation: Operation, field: Field, args: Values) -> int:
    """How many items the right result has."""
    if not field.type.c_length:
        return 1
    if field.type is INTS:
        return len(args[field.name])
    if field.shape:
        return math.prod(field.shape(args))
    count = operation.element_count(args)
    return nbytes(field.dtype(args), count) if field.type is BYTES else count


def buffer_size(operation: Operation, role: str, field: Field, args: Values) -> int:
    count = result_length(operation, field, args) if role == "out" else len(flat(args[field.name]))
    return count * item_type(field, args).itemsize


def inexpressible(operation: Operation, args: Values) -> str | None:
    """Why C cannot make this call on a 64-bit machine, if it cannot."""
    for name, value in args.items():
        type_name = operation.parameters[name].type.c_type
        low, high = (0, 2**64) if type_name == "size_t" else (-(2**63), 2**63)
        for number in value if isinstance(value, tuple) else (value,):
            if isinstance(number, int) and not low <= number < high:
                return f"`{name}` is a {type_name}, which cannot be {number}"
    try:
        _require_implied_shapes(operation, args)
    except ValueError as error:
        return f"C is not told these shapes: {error}"
    return None


def _require_implied_shapes(operation: Operation, args: Values) -> None:
    lengths: dict[str, int] = {}
    for field in (field for field in operation.arguments if field.type.c_length):
        value = args[field.name]
        if field.axes not in ((), ANY_RANK) and value.ndim != len(field.axes):
            raise ValueError(f"`{field.name}` must be [{', '.join(field.axes)}]")
        if field.shape and value.shape != field.shape(args):
            raise ValueError(f"`{field.name}` must have the shape {field.shape(args)}")
        for own in _lengths(field) if field.axes != ANY_RANK else ():
            if lengths.setdefault(own.name, length(own, args)) != length(own, args):
                raise ValueError(f"`{field.name}` must have a `{own.name}` of {lengths[own.name]}")
    for field in given_results(operation):
        if not field.any_length:
            result_length(operation, field, args)
