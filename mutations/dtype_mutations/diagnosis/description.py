"""Describe a fault that has no name. Each statement holds for every input that it speaks of.

A title says what came (`what.py`), and then where in the result (`where.py`) or in which calls
(`when.py`). Whatever cannot be said simply is left out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.display.words import listed, plural, span
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.findings import steps_off
from dtype_conformance.judging.mismatch import Mismatch, mismatch
from dtype_conformance.targets.pieces import cut, piece_around
from dtype_conformance.targets.worker import shortened
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.record import Inputs, Record, joined
from dtype_mutations.diagnosis.what import direction, is_one_constant, moved, what
from dtype_mutations.diagnosis.when import when
from dtype_mutations.diagnosis.where import where, which
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS

_PRESENT_TENSE = {"raised": "raises", "was": "is", "wrote": "writes", "read": "reads"}
# A grid's inputs are in order, so a kind of value can look like a place. That is ruled out by a
# check in a shape, which shuffles them, or by calls of this many lengths.
_ENOUGH_LENGTHS = 8


class Description(NamedTuple):
    title: str  # reads after "it"
    text: str
    pattern: str = ""  # the operations, with where their results are wrong or else what came


def described(groups: list[Inputs], evidence: Evidence) -> Iterator[tuple[Inputs, Description]]:
    """Groups that are wrong in the same pattern have one cause, and are joined."""
    by_pattern: dict[object, list[tuple[Inputs, Description]]] = defaultdict(list)
    for index, group in enumerate(_with_near_and_far_joined(groups)):
        description = _describe(group, evidence)
        by_pattern[description.pattern or index].append((group, description))
    for alike in by_pattern.values():
        together = joined([group for group, _ in alike])
        yield alike[0] if len(alike) == 1 else (together, _describe(together, evidence))


def _with_near_and_far_joined(groups: list[Inputs]) -> Iterator[Inputs]:
    """A constant, or a value from another place, can be near the right one or far from it.

    So it looks like several kinds of fault.
    """
    by_op: dict[str, list[Inputs]] = defaultdict(list)
    for group in groups:
        by_op[next(iter(group)).signature.op].append(group)
    for alike in by_op.values():
        together = joined(alike)
        mismatches = _mismatches(_failures(together)) if len(alike) > 1 else []
        has_values = mismatches and all(own.right.size for own in mismatches)
        is_one_fault = has_values and (is_one_constant(mismatches) or moved(mismatches))
        yield from [together] if is_one_fault else alike


def _failures(group: Inputs) -> list[Observation]:
    return [seen for record, inputs in group.items() for seen in record.narrowed(inputs)]


def _describe(group: Inputs, evidence: Evidence) -> Description:
    # A check with one right answer shows more than a condition does, so those lead.
    group = {record: group[record] for record in sorted(group, key=_shows_a_breach)}
    first = next(iter(group))
    failures = _failures(group)
    # The passing inputs to set beside them are those of the first failure's operation and dtypes.
    beside = [seen for record in evidence.records(first.signature) for seen in record.observations]
    whole = evidence.before_cutting_down(list(group))
    shown = [*failures, *(seen for seen in whole if seen.wrong.any())]
    mismatches = _mismatches(shown)
    with_values = [own for own in mismatches if own.right.size]
    value = what(with_values)
    side = _side(with_values, failures)
    place = _place(mismatches, is_shuffled=any(record.check.shape for record in group))

    wrong_calls = [call for seen in shown for call in _calls(seen, wrong=True)]
    right_calls = [call for seen in [*beside, *whole] for call in _calls(seen, wrong=False)]
    ops = list(dict.fromkeys(call.op for call in wrong_calls))
    # The passing calls are of the first failure's operation, and so the condition is too.
    wrong_calls, right_calls = (
        [c for c in calls if c.op == ops[0]] for calls in (wrong_calls, right_calls)
    )
    passes = partial(evidence.passes, first.check)
    condition = "" if place else when(wrong_calls, right_calls, passes, _first_wrong(shown[0]))

    title, sentences = "", [*_wrong_parts(failures), *_wrong_elements(failures)]
    if of_the_area := area_of(ops[0]).describe(failures, beside, value or side):
        title, sentences = of_the_area
    if condition and title:
        sentences.append(f"It fails only when {condition}.")
    if right_calls and not of_the_area:
        alike = f" with {listed(first.signature.dtypes)}" if first.signature.dtypes else ""
        sentences.append(f"Other calls{alike} pass, {len(right_calls):,} in all.")
    if title and not place:
        return Description(title, " ".join(sentences))

    if condition and len(ops) > 1:
        condition += f" in `{ops[0]}`"
    scope = place or (f"only when {condition}" if condition else "")
    scope = scope or (which(mismatches) if mismatches else "")
    names = listed([f"`{op}`" for op in ops], most=3)
    title = _symptom(failures, with_values, value or side, names)
    title = f"{title}, {scope}" if scope else title
    if place:
        return Description(title, " ".join(sentences), f"{names} {place}")
    return Description(title, " ".join(sentences), title if value else "")


def _shows_a_breach(record: Record) -> bool:
    results = (seen for seen in record.observations if seen.answer.status == "result")
    return record.check.condition is not None and any(seen.wrong.any() for seen in results)


def _mismatches(failures: Sequence[Observation]) -> list[Mismatch]:
    """One for each failing call, the smallest first. None unless all are of one part."""
    found = []
    for seen in failures:
        if not (whole := mismatch(seen)):
            return []
        ends = np.cumsum(seen.step.pieces, dtype=int)[:-1]
        pieces = (np.split(array, ends) for array in (whole.wrong, whole.right, whole.got))
        for wrong, right, got in zip(*pieces, strict=True):
            if wrong.any():
                found.append(whole._replace(wrong=wrong, right=right, got=got))
    # A breach names no part.
    is_alike = len({own.item for own in found}) == 1 and len({o.name for o in found} - {""}) <= 1
    return sorted(found, key=lambda own: own.wrong.size) if is_alike else []


def _side(mismatches: list[Mismatch], failures: Sequence[Observation]) -> str:
    side = direction(mismatches)
    if mismatches and all(steps_off(seen) <= 1 for seen in failures):
        return f"values that are one step {side or 'off'}"
    return f"values that are {side}" if side else ""


def _place(mismatches: list[Mismatch], is_shuffled: bool) -> str:
    # Each shape counts once, or the commonest would hide what only a larger one shows.
    by_shape: dict[tuple[int, ...], Array] = {}
    for own in mismatches:
        by_shape[own.wrong.shape] = own.wrong | by_shape.get(own.wrong.shape, False)
    flags = list(by_shape.values())
    if flags and (is_shuffled or len({own.size for own in flags}) >= _ENOUGH_LENGTHS):
        return where(flags, mismatches[0].item)
    return ""


def _symptom(
    failures: Sequence[Observation], mismatches: list[Mismatch], value: str, ops: str
) -> str:
    """The start of a title. `ops` names the operations."""
    seen = failures[0]
    if seen.answer.status == "refused":
        return f"refuses a valid call of {ops}"
    if seen.answer.status != "result":
        return f"{_mishap(seen)} {ops}"
    if seen.step.refusal == "required":
        return f"accepts an invalid call of {ops}"
    if breach := seen.expectation.breach(seen.answer):
        return f"gives a result from {ops} in which {breach.kind}"
    if lengths := _wrong_lengths(failures):
        return f"gives {lengths} from {ops}"
    if len(OPERATIONS[seen.step.call.op].results) == 1:
        return f"gives {value or ('wrong values' if mismatches else 'a wrong result')} from {ops}"
    if mismatches:
        return f"gives {value or 'wrong values'} for the `{mismatches[0].name}` of {ops}"
    parts = [f"`{name}`" for name in _differing_parts(failures) or ["result"]]
    return f"gives the wrong {listed(parts, most=3)} from {ops}"


def _mishap(seen: Observation) -> str:
    # "raised IndexError: ...", "was killed by SIGABRT; its last output was ...", "wrote past ..."
    event = seen.answer.message.partition(":")[0].partition(";")[0]
    verb, _, rest = event.partition(" ")
    if verb in _PRESENT_TENSE:
        return f"{_PRESENT_TENSE[verb]} {rest} in"
    if verb == "returned":
        return f"returns {rest} from"
    return {"timeout": "hangs in", "crashed": "crashes in"}.get(seen.answer.status, "breaks in")


def _calls(seen: Observation, wrong: bool) -> Iterator[Call]:
    """The calls of a step that have a wrong input, or those that have none."""
    start = 0
    for call, count in zip(cut(seen.step), seen.step.pieces or [seen.wrong.size], strict=True):
        if seen.wrong[start : start + count].any() == wrong:
            yield call
        start += count


def _first_wrong(seen: Observation) -> int:
    """Its index in the first call that has a wrong input."""
    index = int(seen.wrong.argmax())
    return index - piece_around(seen.step, index).start if seen.step.pieces else index


def _differing_parts(failures: Sequence[Observation]) -> dict[str, Observation]:
    """The name of each part of the result that is ever wrong, with a failure that shows it."""
    parts: dict[str, Observation] = {}
    for seen in failures:
        if seen.answer.status == "result" and seen.expectation.result:
            for name, flags in seen.expectation.wrong_items(seen.answer.result).items():
                if np.any(flags):
                    parts.setdefault(name, seen)
    return parts


def _wrong_lengths(failures: Sequence[Observation]) -> str:
    """What they give, if each has a part of the wrong size."""
    excesses, noun = [], "element"
    for seen in failures:
        got = seen.answer.result
        for name, right in seen.expectation.result.items() if got else ():
            if isinstance(right, bytes) and len(right) != len(got[name]):
                excesses.append(len(got[name]) - len(right))
                noun = "byte"
                break
            if isinstance(right, np.ndarray) and right.shape != got[name].shape:
                excesses.append(got[name].size - right.size)
                break
    if len(excesses) < len(failures):
        return ""
    if min(excesses) <= 0 <= max(excesses):
        return "a result of the wrong shape"
    amount = plural(abs(excesses[0]), noun) + " " if len(set(excesses)) == 1 else ""
    return f"a result that is {amount}too {'long' if excesses[0] > 0 else 'short'}"


def _wrong_parts(failures: Sequence[Observation]) -> Iterator[str]:
    """Of parts that are no arrays, which a title says little of."""
    for name, seen in _differing_parts(failures).items():
        got, right = seen.answer.result[name], seen.expectation.result[name]
        if not isinstance(right, bytes | np.ndarray):
            yield shortened(f"Where `{name}` is wrong, it is for example {got}, not {right}.")


def _wrong_elements(failures: Sequence[Observation]) -> Iterator[str]:
    """The range of the wrong inputs, if an elementwise operation takes plain numbers."""
    ops = {seen.step.call.op for seen in failures}
    for name in OPERATIONS[ops.pop()].elementwise if len(ops) == 1 else ():
        arrays = [_wrong_part(seen, name) for seen in failures]
        if all(array.size and array.dtype.kind in "if" for array in arrays):
            ends = [end.item() for array in arrays for end in (array.min(), array.max())]
            yield f"The wrong `{name}` are {span(ends)}."


def _wrong_part(seen: Observation, name: str) -> Array:
    array: Array = seen.step.call.args[name]
    return array[..., seen.wrong[: array.shape[-1]]]
