"""Put steps to an implementation, and note what it answered and where that is wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.judge import input_count, wrong_inputs
from dtype_conformance.oracle import right_answer
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call, Values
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
    """Each step with its answer. One whose pieces fared differently comes back as several."""
    pieces = [cut(step) for step in steps]
    answers = iter(ask([call for calls in pieces for call in calls]) if steps else ())
    for step, calls in zip(steps, pieces, strict=True):
        if own := list(islice(answers, len(calls))):
            yield from _join(step, calls, own)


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
        return Answer("result", _under_its_conventions(step, step.expect))
    right = right_answer(step.call)
    if right.status != "result":
        raise NoVerdictError(
            f"the grid of {check.id} is in error: the reference cannot answer it: {right.message}"
        )
    return right


def part(call: Call, elements: slice | Array) -> Call:
    """An elementwise call on some of its elements."""
    arrays = OPERATIONS[call.op].elementwise
    return Call(call.op, call.args | {name: call.args[name][elements] for name in arrays})


def cut(step: Step) -> list[Call]:
    """The calls that a step is made in."""
    edges = pairwise(accumulate(step.pieces, initial=0))
    return [part(step.call, slice(*edge)) for edge in edges] or [step.call]


def _join(step: Step, calls: list[Call], answers: list[Answer]) -> Iterator[tuple[Step, Answer]]:
    """The pieces that got results as one step, and then each other piece as a step of its own."""
    operation = OPERATIONS[step.call.op]
    if not operation.elementwise:
        yield step, answers[0]
        return
    name, lengths = operation.results[0].name, step.pieces or (_length(step.call),)
    answered: list[tuple[range, Array]] = []
    others = []
    edges = pairwise(accumulate(lengths, initial=0))
    for (start, end), answer in zip(edges, answers, strict=False):
        if answer.status == "result" and len(answer.result[name]) != end - start:
            counts = f"{len(answer.result[name])} elements for {end - start}"
            answer = Answer("error", {}, f"returned the wrong length: {counts}")
        if answer.status == "result":
            answered.append((range(start, end), answer.result[name]))
        else:
            others.append((_part_of_step(step, slice(start, end)), answer))
    if answered:
        if len(answered) < len(calls):
            kept = np.concatenate([np.arange(span.start, span.stop) for span, _ in answered])
            pieces = tuple(len(span) for span, _ in answered)
            step = _part_of_step(step, kept)._replace(pieces=pieces)
        yield step, Answer("result", {name: np.concatenate([codes for _, codes in answered])})
    yield from others


def _part_of_step(step: Step, elements: slice | Array) -> Step:
    expect = step.expect and {name: array[elements] for name, array in step.expect.items()}
    return step._replace(call=part(step.call, elements), expect=expect, pieces=())


def _length(call: Call) -> int:
    return len(call.args[OPERATIONS[call.op].elementwise[0]])


def _under_its_conventions(step: Step, expect: Values) -> Values:
    """A case's values, but for those that a convention which the profile declares must change."""
    op, args = step.call
    assumed = {o: choices[0] for o, choices in step.assumes.items() if args[o] not in choices}
    if not assumed:
        return expect
    declared = right_answer(step.call).result
    usual = right_answer(Call(op, args | assumed)).result
    if not declared or not usual:
        return expect
    return {k: np.where(declared[k] == usual[k], expect[k], declared[k]) for k in expect}
