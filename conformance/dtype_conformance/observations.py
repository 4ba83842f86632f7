"""Put steps to an implementation, and note what it answered and where that is wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.judge import input_count, wrong_inputs
from dtype_conformance.oracle import right_answer
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Step
from dtype_spec.operations import OPERATIONS

REFUSAL = Answer("refused", {})


class Observation(NamedTuple):
    step: Step  # with every option set
    answer: Answer
    wrong: Array  # a flag for each input


def ask_steps(
    ask: Callable[[list[Call]], Iterable[Answer]], steps: Sequence[Step]
) -> Iterator[tuple[Step, Answer]]:
    """Each step with its answer, from one round trip. A fatal answer is the last.

    A step that went wrong as a whole in one of its pieces comes back as that piece alone.
    """
    pieces = [cut(step) for step in steps]
    answers = iter(ask([call for calls in pieces for call in calls]) if steps else ())
    for step, calls in zip(steps, pieces, strict=True):
        if own := list(islice(answers, len(calls))):
            yield _join(step, calls, own)


def observe(check: Check, step: Step, answer: Answer) -> Observation:
    if answer.status == "refused" and step.refusal != "never":
        return Observation(step, answer, np.zeros(input_count(step.call), bool))
    wrong = wrong_inputs(step.call, expected(check, step), answer, check.rule.bits)
    for options in check.either:
        if wrong.any():
            other = right_answer(Call(step.call.op, step.call.args | options))
            wrong &= wrong_inputs(step.call, other, answer, check.rule.bits)
    return Observation(step, answer, wrong)


def expected(check: Check, step: Step) -> Answer:
    if step.refusal == "required":
        return REFUSAL
    if step.expect is not None:
        return Answer("result", step.expect)
    right = right_answer(step.call)
    if right.status not in ("result", "refused"):
        raise NoVerdictError(f"the reference cannot answer {check.id}: {right.message}")
    return right


def part(call: Call, elements: slice | Array) -> Call:
    """An elementwise call on some of its elements."""
    arrays = OPERATIONS[call.op].elementwise
    return Call(call.op, call.args | {name: call.args[name][elements] for name in arrays})


def cut(step: Step) -> list[Call]:
    """The calls that a step is made in."""
    edges = pairwise(accumulate(step.pieces, initial=0))
    return [part(step.call, slice(*edge)) for edge in edges] or [step.call]


def _join(step: Step, calls: list[Call], answers: list[Answer]) -> tuple[Step, Answer]:
    operation = OPERATIONS[step.call.op]
    if not operation.elementwise:
        return step, answers[0]
    name = operation.results[0].name
    troubles = []
    for call, answer in zip(calls, answers, strict=False):
        count = len(call.args[operation.elementwise[0]])
        if answer.status == "result" and len(answer.result[name]) != count:
            message = f"returned the wrong length: {len(answer.result[name])} elements for {count}"
            answer = Answer("error", {}, message)
        if answer.status != "result":
            # A crash first, then any other fault, in the shortest piece that is not empty.
            rank = not answer.is_fatal, answer.status == "unsupported", not count, count
            troubles.append((rank, step._replace(call=call, pieces=()), answer))
    if troubles:
        return min(troubles, key=lambda trouble: trouble[0])[1:]
    return step, Answer("result", {name: np.concatenate([a.result[name] for a in answers])})
