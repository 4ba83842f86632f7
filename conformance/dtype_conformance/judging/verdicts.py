"""From a check's answers to its verdict."""

from typing import NamedTuple

import numpy as np

from dtype_conformance import areas
from dtype_conformance.judging.examples import example
from dtype_conformance.judging.expectation import Expectation, Observation, input_count
from dtype_conformance.judging.fingerprint import fingerprint
from dtype_conformance.judging.result import Result
from dtype_conformance.planning.checks import Check
from dtype_conformance.words import plural
from dtype_spec.calls import Answer
from dtype_spec.operations import AREA_OF, OPERATIONS


class Outcome(NamedTuple):
    check: Check
    result: Result
    observations: list[Observation]  # kept only of a failure, as they can be large


def judge(
    check: Check, answered: list[tuple[Expectation, Answer]], gaps: list[str], judged: bool
) -> Outcome:
    """`gaps` says why any step was not answered. An open rule is not `judged`, but for a crash."""
    seen = []
    for expectation, answer in answered:
        if judged:
            wrong = expectation.wrong(answer)
        else:
            wrong = np.full(input_count(expectation.step.call), answer.is_fatal)
        seen.append(Observation(expectation, answer, wrong))
    result = Result(check.id, check.rule_id, "passed", check.ops[0], check.dtypes, judged=judged)
    result.inputs = sum(observation.wrong.size for observation in seen)
    if faults := [observation for observation in seen if observation.wrong.any()]:
        _fail(result, faults)
        result.fingerprint = fingerprint(check, faults)
        return Outcome(check, result, seen)
    if seen and not judged:
        result.verdict, result.example = "unspecified", example(seen[0], judged=False)
        result.detail = _habit(check, seen[0])
    elif gaps:  # a check passes only if all of it was checked
        result.verdict, result.detail = "unsupported", gaps[0]
    return Outcome(check, result, [])


def _fail(result: Result, faults: list[Observation]) -> None:
    crashes = [fault for fault in faults if fault.answer.is_fatal]
    # A wrong value says more than an exception, which may be only for the empty input.
    others = [fault for fault in faults if not fault.answer.is_fatal]
    others.sort(key=lambda fault: fault.answer.status != "result")
    result.verdict = "crashed" if crashes else "failed"
    result.wrong = sum(int(fault.wrong.sum()) for fault in others)
    result.example = example((crashes or others)[0], result.judged)
    if crashes:
        result.detail = result.example.got
    if crashes and others:
        also = example(others[0])
        result.example.note = (
            f"it also has {plural(result.wrong, 'input')} wrong: "
            f"for {also.input}, expected {also.expected}, got {also.got}"
        )


def _habit(check: Check, seen: Observation) -> str:
    """Name the convention that a call follows where the standard leaves it open."""
    call, option = seen.step.call, check.rule.observes
    if option is None or not OPERATIONS[call.op].conventions or seen.answer.status != "result":
        return ""
    return str(areas.part(AREA_OF[call.op], "conventions").habit(option, call, seen.answer))
