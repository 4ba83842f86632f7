"""Vectors as a self-test in C: one table of bytes, and c/selftest.c.in, which walks it.

The table's grammar is given there. It holds the users' text too, so none of that becomes source.
"""

import textwrap
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple, get_args

import numpy as np

from dtype_conformance.export.vectors import (
    Acceptable,
    Freedom,
    Vector,
    nan_pattern,
    require_within_limit,
    vectors,
)
from dtype_conformance.judging.baseline import Baseline
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.worker import c_abi
from dtype_conformance.targets.worker.c_abi import Parameter
from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import REAL, Codes
from dtype_spec.calls import Field, Operation, Refusal, Values
from dtype_spec.disk import WITH_FILES
from dtype_spec.profiles import Profile
from dtype_spec.values import Text

# The self-test has no files, and has room only for results whose length it is told.
_OPERATIONS = {
    name: operation
    for name, operation in c_abi.C_OPERATIONS.items()
    if name not in WITH_FILES and not any(field.any_length for field in operation.results)
}

_NUMBER, _SIZE, _TEXT, _DTYPE, _INPUT, _OUTPUT = range(6)
_NOT_IN_BASELINE, _SUPPORTED, _FAILS, _MAY_FAIL = range(4)
_FENCE_BYTES = 8
_OPTIONS = [(op.name, option) for op in _OPERATIONS.values() for option in op.options]
_OPTION_NUMBERS = {(op, option.name): number for number, (op, option) in enumerate(_OPTIONS)}


class SelfTest(NamedTuple):
    source: str
    checks: int
    table_bytes: int
    buffer_bytes: int


def as_c(checks: Iterable[Check], profile: Profile, baseline: Baseline | None = None) -> SelfTest:
    """The self-test of those checks that the header can express."""
    writer, table, count = _Writer(), bytearray(), 0
    for check in checks:
        if _OPERATIONS.keys() >= set(check.ops):
            calls = list(vectors(check, profile))
            if not any(c_abi.inexpressible(_OPERATIONS[v.call.op], v.call.args) for v in calls):
                table += _text(check.id) + _numbers(_expected(baseline, check.id))
                table += _block(b"".join(_block(writer.call(v)) for v in calls))
                count += 1
                require_within_limit(4 * len(table))  # as source
    operations = list(enumerate(_OPERATIONS.values()))
    variables = [f"dtp_{op}_{option.name}" for op, option in _OPTIONS]
    template = Template((files("dtype_conformance") / "c" / "selftest.c.in").read_text("utf-8"))
    source = template.substitute(
        weak="\n".join(
            f"#pragma weak {s}" for s in [*(f"dtp_{n}" for n in _OPERATIONS), *variables]
        ),
        buffer_bytes=writer.buffer_bytes,
        freedoms=len(writer.freedoms) + 1,
        arguments=max(len(c_abi.parameters(op)) for _, op in operations),
        table=_rows(_text(profile.name) + table),
        invocations="\n".join(_invocation(number, op) for number, op in operations),
        setters="\n".join(
            f"    case {number}: if (&{variable}) {variable} = {_value(option, 'value->')};\n"
            f"        return &{variable} != NULL;"
            for number, (variable, (_, option)) in enumerate(zip(variables, _OPTIONS, strict=True))
        ),
    )
    return SelfTest(source, count, len(_text(profile.name) + table), writer.buffer_bytes)


def _expected(baseline: Baseline | None, check_id: str) -> int:
    if baseline and (known := baseline.known.get(check_id)):
        return _MAY_FAIL if known.varies else _FAILS
    return _SUPPORTED if baseline and check_id in baseline.passing else _NOT_IN_BASELINE


class _Writer:
    def __init__(self) -> None:
        self.freedoms: dict[Freedom, int] = {}
        self.buffer_bytes = _FENCE_BYTES  # what the largest call takes

    def call(self, vector: Vector) -> bytes:
        op, args = vector.call
        operation = _OPERATIONS[op]
        options = [
            _numbers(_OPTION_NUMBERS[op, option.name], option.name in vector.requires)
            + _scalar(option, args[option.name])
            for option in operation.options
        ]
        parameters, args = c_abi.parameters(operation), c_abi.with_shape(operation, args)
        self.buffer_bytes = max(self.buffer_bytes, _room(operation, parameters, args))
        return (
            _numbers(list(_OPERATIONS).index(op), get_args(Refusal).index(vector.refusal))
            + _list(options)
            + _list([_argument(operation, parameter, args) for parameter in parameters])
            + _list(
                [
                    _block(self._outcome(vector, parameters, outcome))
                    for outcome in vector.outcomes
                    if _fits_64_bits(outcome)
                ]
            )
        )

    def _outcome(self, vector: Vector, parameters: list[Parameter], outcome: Acceptable) -> bytes:
        follows = [
            _numbers(
                self.freedoms.setdefault(freedom, len(self.freedoms)),
                _OPTION_NUMBERS[vector.call.op, freedom.option],
                freedom.permitted.index(choice),
            )
            for freedom, choice in outcome.follows.items()
        ]
        results = [
            _numbers(index) + _text(name) + _result(vector, field, outcome)
            for index, (name, role, field, _) in enumerate(parameters)
            if role in ("out", "in-out") and field.name in outcome.any_of[0]
        ]
        return _list(follows) + _list(results)


def _fits_64_bits(outcome: Acceptable) -> bool:
    """A size past 64 bits can only be refused."""
    return all(not isinstance(value, int) or value < 2**64 for value in outcome.any_of[0].values())


def _argument(operation: Operation, parameter: Parameter, args: Values) -> bytes:
    _, role, field, _ = parameter
    if role == "dtype":
        name = args[field.name]
        return _numbers(_DTYPE) + _text(name) + _numbers(c_abi.kind_of(name), lookup_any(name).bits)
    if role == "value":
        return _scalar(field, args[field.name])
    if role == "length":
        return _numbers(_SIZE, c_abi.length(parameter, args))
    # 0 stands for the target's own size, which is the same for a size_t and a pointer.
    is_native = field.type.c_type in ("size_t", "const char *")
    item_size = 0 if is_native else c_abi.item_type(field, args).itemsize
    if role == "out":
        return _numbers(_OUTPUT, item_size, c_abi.result_length(operation, field, args))
    items = _items(field, args[field.name])
    return _numbers(_INPUT, item_size, len(items), *items)


def _scalar(field: Field, value: Any) -> bytes:
    if isinstance(field.type, Text):
        return _numbers(_TEXT) + _text(value)
    return _numbers(_SIZE if field.type.c_type == "size_t" else _NUMBER, *_items(field, value))


def _result(vector: Vector, field: Field, outcome: Acceptable) -> bytes:
    if isinstance(field.type, Text):
        return _numbers(0) + _text(outcome.any_of[0][field.name])
    is_real = field.type.c_type == "float"
    dtype = field.dtype(vector.call.args) if isinstance(field.type, Codes) and not is_real else ""
    nan = nan_pattern("float32" if is_real else dtype) or (0, 1)
    choices = [_items(field, result[field.name]) for result in outcome.any_of]
    bits = vector.bits.get(field.name, (0, 0))
    return _numbers(
        len(choices),
        len(choices[0]),
        2 ** lookup_any(dtype).bits - 1 if dtype else -1,
        *nan,
        field.name in vector.bits,
        *bits,
        *(item for alternatives in zip(*choices, strict=True) for item in alternatives),
    )


def _items(field: Field, value: Any) -> list[int]:
    if isinstance(value, bytes | tuple):
        return list(value)
    if isinstance(value, np.ndarray):
        return list(field.type.literal(value.ravel())) if value.size else []
    return [int(field.type.literal(value))]


def _room(operation: Operation, parameters: list[Parameter], args: Values) -> int:
    """The bytes of a call's buffers on a 64-bit target, each aligned and between fences."""
    room = _FENCE_BYTES
    for _, role, field, _ in parameters:
        if role in ("in", "in-out", "out"):
            size = c_abi.buffer_size(operation, role, field, args)
            room += (size + 7) // 8 * 8 + _FENCE_BYTES
    require_within_limit(room)
    return room


def _numbers(*numbers: int) -> bytes:
    """Each as 64 bits with the sign moved to bit 0, and then in groups of 7 from the lowest."""
    written = bytearray()
    for number in numbers:
        number = (number << 1 ^ -(number >> 63 & 1)) % 2**64
        while number > 0x7F:
            written.append(number & 0x7F | 0x80)
            number >>= 7
        written.append(number)
    return bytes(written)


def _text(text: str) -> bytes:
    return _block(text.encode() + b"\0")


def _block(content: bytes) -> bytes:
    return _numbers(len(content)) + content


def _list(items: list[bytes]) -> bytes:
    return _numbers(len(items)) + b"".join(items)


def _rows(table: bytes) -> str:
    starts = range(0, len(table), 24)
    return "\n".join(f"    {','.join(map(str, table[start : start + 24]))}," for start in starts)


def _invocation(number: int, operation: Operation) -> str:
    passed = []
    for index, (_, role, field, _) in enumerate(c_abi.parameters(operation)):
        scalars = {
            "dtype": f"&a[{index}].dtype",
            "length": f"(size_t)a[{index}].number",
            "value": _value(field, f"a[{index}]."),
        }
        passed.append(scalars.get(role, f"a[{index}].buffer"))
    name = f"dtp_{operation.name}"
    line = f"case {number}: return {name} ? {name}({', '.join(passed)}) : DTP_UNSUPPORTED;"
    return textwrap.fill(line, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)


def _value(field: Field, argument: str) -> str:
    """The C expression for an argument's value."""
    if isinstance(field.type, Text):
        return f"{argument}dtype.name"
    if field.type is REAL:
        return f"as_float({argument}number)"
    return f"({field.type.c_type}){argument}number"
