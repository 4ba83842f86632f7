"""A call as a C program that links with the shared library."""

import shlex
from pathlib import Path
from typing import Any

import numpy as np

from dtype_conformance.display.console import printable
from dtype_conformance.finding.reproduction import files
from dtype_conformance.finding.reproduction.limit import require_short
from dtype_conformance.targets.worker import STRAY_ACCESSES, c_abi
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Answer, Call, Field, Values
from dtype_spec.operations import OPERATIONS
from dtype_spec.tensor_files import TENSORS
from dtype_spec.values import BYTES, Text

# Each buffer is allocated on its own, so that AddressSanitizer sees any access past its ends.
_START = """\
/* {build} */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "dtypeproof.h"
{allocator}
int main(void) {{"""

# AddressSanitizer sees only the accesses of code that was built with it, and the library may not
# be. A buffer can touch only one guard, so it is put against the one that the library ran into.
_GUARDED = """\
#include <sys/mman.h>

/* Like malloc, but any access {where} of the buffer is a segmentation fault. */
static void *guarded(size_t size) {{
    size_t guard = 1 << 20, room = (size / guard + 1) * guard;
    char *all = mmap(NULL, guard + room + guard, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    mprotect(all + guard, room, PROT_READ | PROT_WRITE);
    return all + guard{offset};
}}
"""


def program(library: str, calls: list[Call], answer: Answer, place: int | None) -> str:
    """`answer` is that of the last call, which alone is printed."""
    allocator = _guarded_allocator(answer.message)
    allocate = "guarded" if allocator else "malloc"
    lines = []
    for call in calls[:-1]:
        making, _ = _statements(call, allocate, None)
        lines += ["{", *(f"    {line}" for line in making), "    (void)status;", "}"]
    making, printing = _statements(calls[-1], allocate, place)
    lines += [*making, 'printf("status %d:", status);']
    lines += [*printing, 'puts("");', "fflush(stdout);", "_Exit(0);"]
    path = shlex.quote(library if Path(library).is_absolute() else f"./{library}")
    build = printable(f"cc -fsanitize=address repro.c {path} -o repro && ./repro")
    start = _START.format(build=build.replace("*/", "* /"), allocator=allocator)
    return "\n".join([start, *(f"    {line}" for line in lines), "}"])


def _statements(call: Call, allocate: str, place: int | None) -> tuple[list[str], list[str]]:
    """Those that make the call, and those that print its results."""
    operation = OPERATIONS[call.op]
    args = c_abi.with_shape(operation, call.args)
    lines, passed, printing = [], [], []
    for option in operation.options:
        if option.name in args:
            lines.append(f"dtp_{call.op}_{option.name} = {_scalar(args[option.name])};")
    for parameter in c_abi.parameters(operation):
        name, role, field, _ = parameter
        if role == "dtype":
            dtype = lookup_any(args[field.name])
            kind = list(c_abi.KINDS.values())[c_abi.kind_of(dtype.name)]
            lines.append(f"dtp_dtype {name} = {{{_scalar(dtype.name)}, {kind}, {dtype.bits}}};")
            passed.append(f"&{name}")
        elif role == "value":
            passed.append(_scalar(args[field.name]))
        elif role == "length":
            passed.append(str(c_abi.length(parameter, args)))
        elif role == "out-pointer":
            lines.append(f"const {_c_type(field, args)} *{name} = NULL;")
            lines.append(f"size_t {name}_length = 0;")
            passed += [f"&{name}", f"&{name}_length"]
            printing.append(_printing(name, field, args, f"{name}_length", None))
        elif role == "out-length":
            continue
        elif field.type is TENSORS:
            lines += files.c_tensors(name, args[field.name], allocate)
            passed.append(name)
        else:
            count = (
                c_abi.buffer_size(operation, role, field, args)
                // c_abi.item_type(field, args).itemsize
            )
            lines += _buffer(name, role, field, args, count, allocate)
            passed.append(name)
            printing += [] if role == "in" else [_printing(name, field, args, count, place)]
    lines.append(f"dtp_status status = dtp_{call.op}({', '.join(passed)});")
    return lines, printing


def _guarded_allocator(message: str) -> str:
    """Empty unless the call touched a guard page, whether or not it went on to crash."""
    stray = next((words for words in STRAY_ACCESSES if words in message), None)
    if stray is None:
        return ""
    if stray.endswith("before"):
        return _GUARDED.format(where="before the start", offset="")
    return _GUARDED.format(where="past the end", offset=" + room - size")


def _buffer(
    name: str, role: str, field: Field, args: Values, count: int, allocate: str
) -> list[str]:
    item_type = _c_type(field, args)
    lines = [f"{item_type} *{name} = {allocate}({count} * sizeof *{name});"]
    if role == "out":
        fill = 0 if isinstance(field.type, Text) else c_abi.DIRT
        return [*lines, f"memset({name}, {fill:#x}, {count} * sizeof *{name});"]
    write: Any = hex if field.type is BYTES or field.type.c_type == "void" else _scalar
    values = c_abi.flat(args[field.name])
    if len(values) and _is_one_value(values):
        lines.append(f"for (size_t i = 0; i < {count}; i++) {name}[i] = {write(values[0])};")
    elif np.ndim(matrix := args[field.name]) == 2 and len(values) and _has_one_value_a_row(matrix):
        require_short(len(matrix))
        rows = f"({item_type}[]){{{', '.join(map(write, matrix[:, 0]))}}}"
        item = f"{rows}[i / {matrix.shape[1]}]"
        lines.append(f"for (size_t i = 0; i < {count}; i++) {name}[i] = {item};")
    elif len(values):
        require_short(len(values))
        items = map(write, values)
        lines.append(
            f"memcpy({name}, ({item_type}[]){{{', '.join(items)}}}, {count} * sizeof *{name});"
        )
    return lines


def _has_one_value_a_row(matrix: Any) -> bool:
    return matrix.shape[1] > 1 and all(map(_is_one_value, matrix))


def _is_one_value(values: Any) -> bool:
    """By their bits, as zeros of either sign are equal."""
    if isinstance(values, np.ndarray):
        bits = values.view(f"u{values.itemsize}")
        return bool((bits == bits[0]).all())
    return len(set(values)) == 1


def _printing(name: str, field: Field, args: Values, count: int | str, place: int | None) -> str:
    form, value = "%lld", f"(long long){name}[i]"
    if isinstance(field.type, Text):
        form, value = "%s", f'{name}[i] ? {name}[i] : "NULL"'
    elif field.type.c_type == "float":
        form, value = "%.9g", f"{name}[i]"
    elif c_abi.item_type(field, args).kind == "u":
        is_code = field.type is BYTES or field.type.c_type in ("void", "uint64_t")
        form, value = "0x%llx" if is_code else "%llu", f"(unsigned long long){name}[i]"
    start, end = (0, count) if place is None else (place, place + 1)
    return f'for (size_t i = {start}; i < {end}; i++) printf(" {form}", {value});'


def _c_type(field: Field, args: Values) -> str:
    return (
        f"{c_abi.item_type(field, args).name}_t"
        if field.type.c_type == "void"
        else field.type.c_type
    )


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        plain = [
            chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}"
            for b in value.encode()
        ]
        return f'"{"".join(plain)}"'
    if isinstance(value, float | np.floating):
        if np.isfinite(value):
            return f"{float(value)!r}f"
        return repr(float(value)).upper().replace("INF", "INFINITY")
    if value == -(2**63):
        return "INT64_MIN"
    return f"{int(value)}u" if value >= 2**63 else str(int(value))
