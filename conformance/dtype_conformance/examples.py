"""Pick the smallest input that shows what a check saw, and put it into words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.observations import Observation, expected, part
from dtype_conformance.protocol import shortened
from dtype_conformance.report import Example
from dtype_reference import decode
from dtype_reference.dtypes import Array, lookup, sign_extend
from dtype_spec.calls import Answer, Call, Field, Values
from dtype_spec.kinds import BYTES, CODES, DTYPE, INT, INTS, REAL, REALS, VALUES
from dtype_spec.operations import OPERATIONS

_SHOWN_ITEMS = 16
_MAX_STORED_ITEMS = 4096


def example(check: Check, observation: Observation, judged: bool = True) -> Example:
    """Of an elementwise call, one element: the simplest wrong one, or any if not `judged`."""
    step, answer, wrong = observation
    call, operation = step.call, OPERATIONS[step.call.op]
    right = expected(check, step) if judged else Answer("result", {})
    note = ""
    if operation.elementwise and answer.status == "result" and _items(call.args):
        index = _simplest(call, np.flatnonzero(wrong | (not judged)))
        note = _position_note(observation, index) if judged else ""
        one = slice(index, index + 1)
        call = part(call, one)
        right, answer = (
            a._replace(result={name: array[one] for name, array in a.result.items()})
            for a in (right, answer)
        )
    elif answer.status == right.status == "result":
        note = _difference_note(right.result, answer.result)
    shown = _shown_arguments(call)
    return Example(
        input=_show_fields(
            shown, call.args, call.args, bare=len(shown) == 1 and bool(operation.elementwise)
        ),
        expected=_show_answer(call, right) + (", or a refusal" * (step.refusal == "allowed")),
        got=_show_answer(call, answer, right.result),
        size=_size(call),
        note=note,
        call=_as_data(call, right, answer),
    )


def show_code(dtype: str, code: int) -> str:
    """A code in hex, and the number that it stands for."""
    element = lookup(dtype)
    text = f"0x{code:0{(element.bits + 3) // 4}X}"
    code &= 2**element.bits - 1
    if element.kind == "float":
        value = float(decode(dtype, code))
        digits = repr(value)
        return f"{text} ({digits if element.bits == 64 or len(digits) < 13 else f'{value:.9g}'})"
    if element.kind == "signed":
        return f"{text} ({sign_extend(np.array([code], np.uint64), element.bits)[0]})"
    if element.kind == "bool":
        return f"{text} ({ {0: 'false', 1: 'true'}.get(code, 'neither 0 nor 1') })"
    return f"{text} ({code})"


def _simplest(call: Call, candidates: Array) -> int:
    """The candidate nearest to 1 in magnitude, as the easiest to read, and positive if it can."""
    operation = OPERATIONS[call.op]
    field = operation.parameters[operation.elementwise[0]]
    inputs = call.args[field.name][candidates]
    with np.errstate(all="ignore"):
        numbers = decode(call.args[field.of], inputs) if field.kind is CODES else inputs * 1.0
        binades = np.abs(np.floor(np.log2(np.abs(numbers)))) * 2 + np.signbit(numbers)
    return int(candidates[np.argmin(np.nan_to_num(binades, nan=1e6, posinf=1e5))])


def _position_note(observation: Observation, index: int) -> str:
    step, _, wrong = observation
    same_input = np.ones_like(wrong)
    for name in OPERATIONS[step.call.op].elementwise:
        same_input &= step.call.args[name] == step.call.args[name][index]
    if wrong[same_input].all():
        return ""
    for length in step.pieces or (wrong.size,):
        if index < length:
            break
        index -= length
    return f"as element {index} of {length}; the same input is right at other positions"


def _difference_note(right: Values, got: Values) -> str:
    """Point at what the shown values leave out or make hard to see."""
    for name, value in right.items():
        if not isinstance(value, bytes | np.ndarray):
            continue
        if len(value) != len(got[name]):
            return f"wrong length: {len(got[name])}, not {len(value)}"
        for index, (a, b) in enumerate(zip(value, got[name], strict=True)):
            if a != b and len(value) > _SHOWN_ITEMS:
                return f"the first difference is at index {index}: {b}, not {a}"
    return ""


def _shown_arguments(call: Call) -> list[Field]:
    """An elementwise call's dtypes stand in the heading, and usual options go without saying."""
    operation = OPERATIONS[call.op]
    hidden = {"profile", *(o.name for o in operation.options if call.args.get(o.name) == o.default)}
    return [
        field
        for field in operation.parameters.values()
        if field.name not in hidden and not (call.op == "cast" and field.kind is DTYPE)
    ]


def _show_answer(call: Call, answer: Answer, right: Values | None = None) -> str:
    if answer.status == "refused":
        return f"a refusal: {answer.message}" if answer.message else "a refusal"
    if answer.status != "result":
        return f"it {answer.message}"
    fields = OPERATIONS[call.op].results
    judged = [field for field in fields if field.name in (right or answer.result)]
    return _show_fields(judged, answer.result, call.args, bare=len(fields) == 1)


def _show_fields(fields: Sequence[Field], values: Values, args: Values, bare: bool) -> str:
    return ", ".join(
        ("" if bare else f"{field.name}=")
        + _show(field, values[field.name], args.get(field.of, ""))
        for field in fields
        if field.name in values
    )


def _show(field: Field, value: Any, dtype: str) -> str:
    if field.kind is REAL:
        return show_code("float32", REAL.literal(value))
    if field.kind not in (BYTES, VALUES, CODES, REALS):
        return shortened(str(value) if field.kind is DTYPE else repr(field.kind.literal(value)))
    start = value[:_SHOWN_ITEMS]
    more = f" ... {len(value)} in all" if len(value) > _SHOWN_ITEMS else ""
    if field.kind is BYTES:
        return f"[{start.hex(' ')}{more}]"
    if field.kind is VALUES:
        return f"[{', '.join(map(str, start))}{more}]"
    dtype = "float32" if field.kind is REALS else dtype
    codes = [show_code(dtype, int(code)) for code in field.kind.literal(start)]
    return codes[0] if len(codes) == 1 else f"[{', '.join(codes)}{more}]"


def _items(values: Values) -> int:
    return sum(len(value) for value in values.values() if isinstance(value, bytes | np.ndarray))


def _size(call: Call) -> int:
    size = _items(call.args)
    for field in OPERATIONS[call.op].parameters.values():
        if field.kind in (INT, INTS) and field.name in call.args:
            value = call.args[field.name]
            size += sum(map(abs, value)) if field.kind is INTS else abs(value)
    return min(size, 2**53)


def _as_data(call: Call, right: Answer, answer: Answer) -> dict[str, Any] | None:
    texts = sum(len(part) for part in answer.result.values() if isinstance(part, str | tuple))
    if _items(call.args) + _items(answer.result) + texts > _MAX_STORED_ITEMS:
        return None
    operation = OPERATIONS[call.op]
    data = {"op": call.op} | operation.dump_args(call.args, "literal")
    if right.status == "refused":
        data["refusal"] = "required"
    for key, result in ("expect", right.result), ("got", answer.result):
        if result:
            data[key] = operation.dump_result(result, "literal")
    return data
