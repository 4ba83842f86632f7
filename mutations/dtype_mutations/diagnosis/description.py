"""What was seen of a fault that has no name. Each statement holds for every input it speaks of."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from dtype_conformance.judging.expectation import Observation
from dtype_conformance.planning.pieces import cut
from dtype_mutations.diagnosis.cast_description import Failure, describe_casts
from dtype_mutations.diagnosis.evidence import Evidence, right_answer
from dtype_mutations.diagnosis.grouping import Group
from dtype_mutations.diagnosis.words import listed, span
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS


def describe(group: Group, evidence: Evidence) -> tuple[str, str]:
    """A title, which reads after "it", and a description."""
    failures = [
        (seen, right_answer(seen))
        for record, inputs in group.items()
        for seen in record.narrowed(inputs)
    ]
    # The passing inputs to set beside them are those of the first failure's operation and dtypes.
    signature = next(iter(group)).signature
    beside = [seen for record in evidence.records(signature) for seen in record.observations]
    if all(map(_has_wrong_codes, failures)):
        title, sentences = describe_casts(failures, beside)
        return title, " ".join(sentences)
    ops = list(dict.fromkeys(seen.step.call.op for seen, _ in failures))
    title = f"{_symptom(failures)} {listed([f'`{op}`' for op in ops], most=3)}"
    wrong_calls = [call for seen, _ in failures for call in _calls(seen, wrong=True)]
    right_calls = [call for seen in beside for call in _calls(seen, wrong=False) if call.op in ops]
    conditions = dict(_conditions(wrong_calls, right_calls))
    if deciding := [text for text, sets_apart in conditions.items() if sets_apart]:
        title += f" when {deciding[0]}"
    sentences = [*_differences(failures), *_wrong_elements(failures)]
    if conditions:
        sentences.append(f"In every call that fails, {listed(list(conditions))}.")
    if right_calls:
        dtypes = f" with {listed(signature.dtypes)}" if signature.dtypes else ""
        sentences.append(f"Other calls{dtypes} pass: {len(right_calls):,} of them.")
    return title, " ".join(sentences)


def _has_wrong_codes(failure: Failure) -> bool:
    seen, right = failure
    call = seen.step.call
    is_answered = seen.answer.status == right.status == "result"
    return call.op == "cast" and is_answered and len(call.args["codes"]) > 0


def _symptom(failures: Sequence[Failure]) -> str:
    """The start of a title, up to the name of the operation."""
    seen, right = failures[0]
    if seen.answer.status == "refused":
        return "refuses a valid call of"
    if seen.answer.status == "result":
        if right.status == "refused":
            return "accepts an invalid call of"
        return "gives a wrong result from"
    # "raised IndexError: ...", "was killed by SIGABRT; its last output was ...", "wrote past ..."
    what = seen.answer.message.partition(":")[0].partition(";")[0]
    for past, present in ("raised ", "raises "), ("was killed ", "is killed "):
        if what.startswith(past):
            return f"{what.replace(past, present)} in"
    return {"timeout": "hangs in", "crashed": "crashes in"}.get(seen.answer.status, "breaks in")


def _calls(seen: Observation, wrong: bool) -> Iterator[Call]:
    """The calls of a step that have a wrong input, or those that have none."""
    start = 0
    for call, count in zip(cut(seen.step), seen.step.pieces or [seen.wrong.size], strict=True):
        if seen.wrong[start : start + count].any() == wrong:
            yield call
        start += count


def _conditions(wrong: list[Call], right: list[Call]) -> Iterator[tuple[str, bool]]:
    """What holds in each wrong call and not in each right one, and whether it holds in none."""
    for name, value in wrong[0].args.items():
        if not all(name in call.args for call in wrong):
            continue
        others = [call.args[name] for call in right if name in call.args]
        if isinstance(value, str) and value in OPERATIONS[wrong[0].op].dtypes(wrong[0].args):
            continue  # a finding lists its dtypes anyway
        for text, holds in _properties(f"`{name}`", [call.args[name] for call in wrong]):
            if not all(map(holds, others)):
                yield text, len(others) == len(right) and not any(map(holds, others))
                break


def _properties(name: str, values: list[Any]) -> Iterator[tuple[str, Callable[[Any], bool]]]:
    """What all these values of an argument have in common, the most telling first."""
    tests: dict[str, Callable[[Any], bool]] = {}
    first = values[0]
    if isinstance(first, tuple | bytes | np.ndarray):
        tests[f"{name} is empty"] = lambda value: len(value) == 0
        if isinstance(first, tuple):
            tests[f"{name} has a negative number"] = lambda value: min(value, default=0) < 0
            tests[f"{name} has a 0"] = lambda value: 0 in value
        tests |= _number_tests(f"the length of {name}", values, len)
    elif isinstance(first, int) and not isinstance(first, bool):
        tests |= _number_tests(name, values, int)
    else:
        tests[f"{name} is {first}"] = lambda value: bool(value == first)
    return ((text, holds) for text, holds in tests.items() if all(map(holds, values)))


def _number_tests(
    name: str, values: list[Any], number: Callable[[Any], int]
) -> dict[str, Callable[[Any], bool]]:
    numbers = set(map(number, values))
    low, high = min(numbers), max(numbers)
    tests: dict[str, Callable[[Any], bool]] = {}
    if len(numbers) > 8:  # fewer may have this in common by chance
        tests[f"{name} is a multiple of 8"] = lambda value: number(value) % 8 == 0
        tests[f"{name} is no multiple of 8"] = lambda value: number(value) % 8 != 0
    if low < 8 < len(numbers):
        return tests  # a range that starts so low says nothing
    return tests | {f"{name} is {span([low, high])}": lambda value: low <= number(value) <= high}


def _differences(failures: Sequence[Failure]) -> Iterator[str]:
    """How the wrong results differ from the right ones, part by part."""
    first = failures[0][0].answer
    if first.status != "result":
        if first.message:
            said = "It said:" if first.status == "refused" else "It"
            yield f"{said} {first.message.rstrip('.')}."
        return
    pairs: dict[str, list[tuple[Any, Any]]] = {}
    for seen, right in failures:
        got, wanted = (_own_part(seen, answer.result) for answer in (seen.answer, right))
        for name in wanted:
            if name in got and not np.array_equal(got[name], wanted[name]):
                pairs.setdefault(name, []).append((got[name], wanted[name]))
    for name, differing in pairs.items():
        yield f"Where `{name}` is wrong, {_difference(differing)}."


def _own_part(seen: Observation, result: Values) -> Values:
    if seen.wrong.size == 1:
        return result
    return {name: array[seen.wrong] for name, array in result.items()}


def _difference(pairs: list[tuple[Any, Any]]) -> str:
    got, wanted = pairs[0]
    if isinstance(got, int) and not isinstance(got, bool):
        return _excess([a - b for a, b in pairs], "too low", "too high")
    if not isinstance(got, bytes | np.ndarray):
        return f"it is for example {got}, not {wanted}"
    if excess := [len(a) - len(b) for a, b in pairs if len(a) != len(b)]:
        only_some = "" if len(excess) == len(pairs) else "in some calls "
        return only_some + _excess(excess, "too short", "too long")
    if all(np.array_equal(a[:-1], b[:-1]) for a, b in pairs) and max(len(a) for a, _ in pairs) > 2:
        return "only its end differs"
    if isinstance(got, np.ndarray) and got.dtype.kind == "i":
        differences = [(a - b)[a != b] for a, b in pairs]
        ends = [int(end) for own in differences for end in (own.min(), own.max())]
        return _excess(ends, "too low", "too high")
    return "it has the right length"


def _excess(differences: list[int], under: str, over: str) -> str:
    direction = under if max(differences) < 0 else over if min(differences) > 0 else "off"
    return f"it is {direction} by {span(list(map(abs, differences))).removeprefix('from ')}"


def _wrong_elements(failures: Sequence[Failure]) -> Iterator[str]:
    """The range of the wrong inputs, if an elementwise operation takes plain numbers."""
    ops = {seen.step.call.op for seen, _ in failures}
    for name in OPERATIONS[ops.pop()].elementwise if len(ops) == 1 else ():
        arrays = list(map(partial(_wrong_part, name), failures))
        if all(array.size and array.dtype.kind in "if" for array in arrays):
            ends = [end.item() for array in arrays for end in (array.min(), array.max())]
            yield f"The wrong `{name}` are {span(ends)}."


def _wrong_part(name: str, failure: Failure) -> Any:
    seen = failure[0]
    array = seen.step.call.args[name]
    return array[seen.wrong[: len(array)]]
