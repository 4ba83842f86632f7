"""Pick the smallest input that shows what a check saw, and put it into words."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.judging.mismatch import Mismatch, mismatch
from dtype_conformance.judging.result import Example
from dtype_conformance.targets.pieces import length, numbers_of, part, part_of_result, piece_around
from dtype_conformance.targets.worker import shortened
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call, Field, Values
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import DTYPE, SHOWN_ITEMS

_MAX_STORED_ITEMS = 4096
_ITEMS_FROM_THE_FIRST_WRONG = 4


def example(observation: Observation, judged: bool = True) -> Example:
    """Of an elementwise call, one element: the simplest wrong one, or any if not `judged`."""
    expectation, answer, wrong = observation
    call, refusal = observation.step.call, observation.step.refusal
    operation = OPERATIONS[call.op]
    right = expectation.result if judged else {}
    expected, note = "", ""
    has_condition = judged and expectation.condition and refusal != "required"
    breach = expectation.breach(answer) if has_condition else None
    if has_condition and not (breach and breach.consistent):
        expected = "one of the many answers that the rule allows"
        note = breach.note if breach else ""
    elif operation.elementwise and answer.status == "result" and length(call):
        index = simplest_input(call, np.flatnonzero(wrong | (not judged)))
        note = _position_note(observation, index) if judged else ""
        if breach and breach.consistent:
            right, note = breach.consistent, f"{_place(observation, index)}; {breach.note}"
        one = slice(index, index + 1)
        call, right = part(call, one), part_of_result(right, one)
        answer = answer._replace(result=part_of_result(answer.result, one))
    elif answer.status == "result":
        own_note = area_of(call.op).note(expectation, answer.result) if right else None
        note = own_note or _difference_note(observation, right)
    expected = expected or _show_result(call, right, right)
    got = _show_answer(call, answer, right)
    if expected == got and wrong.any() and (own := mismatch(observation)):
        expected, got = _from_the_first_wrong(own, own.right), _from_the_first_wrong(own, own.got)
    if judged and refusal != "never":
        expected = f"{expected}, or a refusal" if refusal == "allowed" else "a refusal"
    shown, own_words = _shown_arguments(call), area_of(call.op).show_call(call)
    is_bare = len(shown) == 1 and bool(operation.elementwise)
    fields = [field for field in operation.parameters.values() if field.name in call.args]
    return Example(
        input=own_words or _show_fields(shown, call.args, call.args, is_bare),
        expected=expected,
        got=got,
        size=min(sum(field.type.size(call.args[field.name]) for field in fields), 2**53),
        note=note,
        call=_as_data(call, right, answer.result, judged and refusal == "required"),
    )


def simplest_input(call: Call, candidates: Array) -> int:
    """The candidate nearest to 1 in magnitude, as the easiest to read, and positive if it can."""
    numbers = numbers_of(part(call, candidates))
    with np.errstate(all="ignore"):
        binades = np.abs(np.floor(np.log2(np.abs(numbers)))) * 2 + np.signbit(numbers)
    return int(candidates[np.argmin(np.nan_to_num(binades, nan=1e6, posinf=1e5))])


def _position_note(observation: Observation, index: int) -> str:
    step, wrong = observation.step, observation.wrong
    same_input = np.ones_like(wrong)
    for name in OPERATIONS[step.call.op].elementwise:
        for row in np.atleast_2d(step.call.args[name]):
            same_input &= row == row[index]
    if wrong[same_input].all():
        return ""
    return f"{_place(observation, index)}; the same input is right at other positions"


def _place(observation: Observation, index: int) -> str:
    piece = piece_around(observation.step, index)
    return f"as element {piece.index(index)} of {len(piece)}"


def _difference_note(observation: Observation, right: Values) -> str:
    """Point at what the shown values leave out or make hard to see."""
    got = observation.answer.result
    for name, value in right.items():
        if isinstance(value, bytes | np.ndarray) and len(value) != len(got[name]):
            return f"wrong length: {len(got[name])}, not {len(value)}"
    own = mismatch(observation) if right else None
    if own is None or own.wrong.size == 1:
        return ""
    theirs, ours = (items[own.wrong][0] for items in (own.got, own.right))
    outcome = (
        f"{theirs}, not {ours}" if own.item == "element" else f"{theirs:#04x}, not {ours:#04x}"
    )
    return f"{_first_wrong(own)} of `{own.name}` is {outcome}"


def _first_wrong(own: Mismatch) -> str:
    place = [int(index) for index in np.unravel_index(own.wrong.argmax(), own.wrong.shape)]
    return f"{own.item} {place if len(place) > 1 else place[0]}"


def _from_the_first_wrong(own: Mismatch, items: Array) -> str:
    """For results that begin alike, whose first items would show nothing."""
    rest = items.ravel()[own.wrong.argmax() :]
    shown = rest[:_ITEMS_FROM_THE_FIRST_WRONG]
    if own.item == "element":
        words = [f"{number:.9g}" for number in own.numbers(shown)]
    else:
        words = [f"{byte:#04x}" for byte in shown]
    more = ", ..." if rest.size > shown.size else ""
    return f"from {_first_wrong(own)} on, [{', '.join(words)}{more}]"


def _shown_arguments(call: Call) -> list[Field]:
    """A conversion's dtypes stand in the heading, and usual options go without saying."""
    operation = OPERATIONS[call.op]
    hidden = {"profile", *(o.name for o in operation.options if call.args.get(o.name) == o.default)}
    return [
        field
        for field in operation.parameters.values()
        if field.name not in hidden and not (operation.converts and field.type is DTYPE)
    ]


def _show_answer(call: Call, answer: Answer, right: Values) -> str:
    if answer.status == "refused":
        return f"a refusal: {answer.message}" if answer.message else "a refusal"
    if answer.status != "result":
        return f"it {answer.message}"
    if OPERATIONS[call.op].is_random and answer.result and _size(answer.result) > SHOWN_ITEMS:
        return "the draws that the note describes"
    return _show_result(call, answer.result, right or answer.result)


def _size(result: Values) -> int:
    return sum(map(np.size, result.values()))


def _show_result(call: Call, result: Values, judged_parts: Values) -> str:
    fields = OPERATIONS[call.op].results
    judged = [field for field in fields if field.name in judged_parts]
    return _show_fields(judged, result, call.args, is_bare=len(fields) == 1)


def _show_fields(fields: Iterable[Field], values: Values, args: Values, is_bare: bool) -> str:
    shown = {f.name: f.type.show(values[f.name], f.dtype(args)) for f in fields if f.name in values}
    return ", ".join(
        shortened(text if is_bare else f"{name}={text}") for name, text in shown.items()
    )


def _items(value: object) -> int:
    if isinstance(value, dict | tuple):
        return sum(map(_items, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, bytes | str) else getattr(value, "size", 0)


def _as_data(call: Call, right: Values, got: Values, must_refuse: bool) -> dict[str, Any] | None:
    if _items((call.args, got)) > _MAX_STORED_ITEMS:
        return None
    operation = OPERATIONS[call.op]
    data = {"op": call.op} | operation.dump_args(call.args, "literal")
    if must_refuse:
        data["refusal"] = "required"
    for key, result in ("expect", right), ("got", got):
        if result:
            data[key] = operation.dump_result(result, "literal")
    return data
