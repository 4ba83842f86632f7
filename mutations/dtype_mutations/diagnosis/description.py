"""What was seen of a fault that has no name. Each statement holds for every input it speaks of."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.display.words import listed, span
from dtype_conformance.expectation import Observation
from dtype_conformance.targets.pieces import cut, part_of_result
from dtype_conformance.targets.worker import shortened
from dtype_mutations.diagnosis.conditions import conditions
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.record import Inputs
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS

_PRESENT_TENSE = {"raised": "raises", "was": "is", "wrote": "writes", "read": "reads"}


def describe(group: Inputs, evidence: Evidence) -> tuple[str, str]:
    """A title, which reads after "it", and a description."""
    failures = [seen for record, inputs in group.items() for seen in record.narrowed(inputs)]
    # The passing inputs to set beside them are those of the first failure's operation and dtypes.
    signature = next(iter(group)).signature
    beside = [seen for record in evidence.records(signature) for seen in record.observations]
    if described := area_of(signature.op).describe(failures, beside):
        title, sentences = described
        return title, " ".join(sentences)
    ops = list(dict.fromkeys(seen.step.call.op for seen in failures))
    title = f"{_symptom(failures)} {listed([f'`{op}`' for op in ops], most=3)}"
    wrong_calls = [call for seen in failures for call in _calls(seen, wrong=True)]
    right_calls = [call for seen in beside for call in _calls(seen, wrong=False) if call.op in ops]
    shared = conditions(wrong_calls, right_calls)
    if deciding := [condition.text for condition in shared if condition.sets_apart]:
        title += f" when {deciding[0]}"
    elif len(dtypes := {dtype for record in group for dtype in record.check.dtypes}) <= 2:
        title += f" for {listed(sorted(dtypes))}" if dtypes else ""
    sentences = [*_differences(failures), *_wrong_elements(failures)]
    if shared:
        sentences.append(f"In every call that fails, {listed([c.text for c in shared])}.")
    if right_calls:
        alike = f" with {listed(signature.dtypes)}" if signature.dtypes else ""
        sentences.append(f"Other calls{alike} pass, {len(right_calls):,} in all.")
    return title, " ".join(sentences)


def _symptom(failures: Sequence[Observation]) -> str:
    """The start of a title, up to the name of the operation."""
    seen = failures[0]
    if seen.answer.status == "refused":
        return "refuses a valid call of"
    if seen.answer.status == "result":
        if seen.step.refusal == "required":
            return "accepts an invalid call of"
        return "gives a wrong result from"
    # "raised IndexError: ...", "was killed by SIGABRT; its last output was ...", "wrote past ..."
    what = seen.answer.message.partition(":")[0].partition(";")[0]
    verb, _, rest = what.partition(" ")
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


def _differences(failures: Sequence[Observation]) -> Iterator[str]:
    """How the wrong results differ from the right ones, part by part."""
    first = failures[0].answer
    if first.status != "result":
        return
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for seen in failures:
        got, wanted = _own_part(seen, seen.answer.result), _own_part(seen, seen.expectation.result)
        for name in wanted:
            if name in got and not np.array_equal(got[name], wanted[name]):
                pairs.setdefault(name, []).append((got[name], wanted[name]))
    for name, differing in pairs.items():
        if difference := _difference(differing):
            yield f"Where `{name}` is wrong, {difference}."


def _own_part(seen: Observation, result: Values) -> Values:
    return part_of_result(result, seen.wrong) if seen.wrong.size > 1 else result


def _difference(pairs: list[tuple[Any, Any]]) -> str:
    got, wanted = pairs[0]
    if isinstance(got, int) and not isinstance(got, bool):
        return _excess([a - b for a, b in pairs], "too low", "too high")
    if not isinstance(got, bytes | np.ndarray):
        return shortened(f"it is for example {got}, not {wanted}")
    if excess := [len(a) - len(b) for a, b in pairs if len(a) != len(b)]:
        only_some = "" if len(excess) == len(pairs) else "in some calls "
        return only_some + _excess(excess, "too short", "too long")
    if all(np.array_equal(a[:-1], b[:-1]) for a, b in pairs) and max(len(a) for a, _ in pairs) > 2:
        return "only its end differs"
    if isinstance(got, np.ndarray) and got.dtype.kind == "i":
        differences = [(a - b)[a != b] for a, b in pairs]
        ends = [int(end) for own in differences for end in (own.min(), own.max())]
        return _excess(ends, "too low", "too high")
    return ""


def _excess(differences: list[int], under: str, over: str) -> str:
    direction = under if max(differences) < 0 else over if min(differences) > 0 else "off"
    return f"it is {direction} by {span(list(map(abs, differences))).removeprefix('from ')}"


def _wrong_elements(failures: Sequence[Observation]) -> Iterator[str]:
    """The range of the wrong inputs, if an elementwise operation takes plain numbers."""
    ops = {seen.step.call.op for seen in failures}
    for name in OPERATIONS[ops.pop()].elementwise if len(ops) == 1 else ():
        arrays = [_wrong_part(seen, name) for seen in failures]
        if all(array.size and array.dtype.kind in "if" for array in arrays):
            ends = [end.item() for array in arrays for end in (array.min(), array.max())]
            yield f"The wrong `{name}` are {span(ends)}."


def _wrong_part(seen: Observation, name: str) -> Any:
    array = seen.step.call.args[name]
    return array[seen.wrong[: len(array)]]
