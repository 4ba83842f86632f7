"""From a check's answers to its verdict."""

from typing import NamedTuple

import numpy as np

from dtype_conformance.display.words import plural
from dtype_conformance.expectation import Expectation, Observation, input_count
from dtype_conformance.judging.examples import example
from dtype_conformance.judging.fingerprint import fingerprint
from dtype_conformance.judging.mismatch import mismatch, wrong_map
from dtype_conformance.judging.result import Result, WrongMap
from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.conventions import observed
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer


class Outcome(NamedTuple):
    check: Check
    result: Result
    observations: list[Observation]  # kept only of a failure, as they can be large


def observe(expectation: Expectation, answer: Answer, judged: bool) -> Observation:
    """An open rule is not `judged`, but for a crash."""
    if judged:
        return Observation(expectation, answer, expectation.wrong(answer))
    wrong = np.full(input_count(expectation.step.call), answer.is_fatal)
    return Observation(expectation, answer, wrong)


def judge(check: Check, seen: list[Observation], gaps: list[str], judged: bool) -> Outcome:
    """`gaps` says why any step was not answered."""
    result = Result(check.id, check.rule_id, "passed", check.ops[0], check.dtypes, judged=judged)
    result.inputs = sum(observation.wrong.size for observation in seen)
    if faults := [observation for observation in seen if np.count_nonzero(observation.wrong)]:
        _fail(result, faults)
        result.fingerprint = fingerprint(check, faults)
        return Outcome(check, result, seen)
    if seen and not judged:
        result.verdict, result.example = "unspecified", example(seen[0], judged=False)
        if option := check.rule.observes:
            result.detail = observed(option, seen[0].step.call, seen[0].answer)
    elif gaps:  # a check passes only if all of it was checked
        result.verdict, result.detail = "unsupported", gaps[0]
    elif not seen:
        result.verdict, result.detail = "unsupported", "the check has no inputs"
    return Outcome(check, result, [])


def _fail(result: Result, faults: list[Observation]) -> None:
    crashes = [fault for fault in faults if fault.answer.is_fatal]
    # A wrong value says more than an exception, which may be only for the empty input.
    others = [fault for fault in faults if not fault.answer.is_fatal]
    others.sort(key=lambda fault: fault.answer.status != "result")
    result.verdict = "crashed" if crashes else "failed"
    result.wrong = sum(int(fault.wrong.sum()) for fault in others)
    result.example = example((crashes or others)[0], result.judged)
    if not crashes and (own := mismatch(others[0])) and _is_worth_drawing(own.wrong):
        result.example.map = WrongMap(own.wrong.shape, wrong_map(own.wrong))
    if crashes:
        result.detail = result.example.got
    if crashes and others:
        also = example(others[0])
        result.example.note = (
            f"it also has {plural(result.wrong, 'input')} wrong: "
            f"for {also.input}, expected {also.expected}, got {also.got}"
        )


def _is_worth_drawing(wrong: Array) -> bool:
    return wrong.ndim == 2 and min(wrong.shape) > 1 and wrong.size >= 64
