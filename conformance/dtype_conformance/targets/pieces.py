"""Cut an elementwise step into the calls that it is made in, and join their answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise

import numpy as np

from dtype_conformance.display.words import plural
from dtype_reference.dtypes import Array
from dtype_spec.arrays import ArrayType
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.operations import OPERATIONS

Elements = slice | Array


def ask_steps(
    ask: Callable[[list[Call]], Iterable[Answer]], steps: Sequence[Step]
) -> Iterator[tuple[Step, Answer]]:
    """Each step with its answer. One whose pieces fared differently comes back as several."""
    pieces = [cut(step) for step in steps]
    answers = iter(list(ask([call for calls in pieces for call in calls])) if steps else ())
    for step, calls in zip(steps, pieces, strict=True):
        own = list(islice(answers, len(calls)))
        if own and OPERATIONS[step.call.op].elementwise:
            yield from _joined(step, own)
        elif own:
            yield step, own[0]


def joined_answer(step: Step, answers: Iterator[Answer]) -> Answer:
    """The next answers, one for each piece, as one. If any is no result, that is the answer."""
    *_, (_, answer) = ask_steps(lambda calls: islice(answers, len(calls)), [step])
    return answer


def cut(step: Step) -> list[Call]:
    if len(step.pieces) < 2:
        return [step.call]
    return [part(step.call, slice(*edges)) for edges in _edges(step.pieces)]


def part(call: Call, elements: Elements) -> Call:
    """An elementwise call on some of its elements."""
    arrays = OPERATIONS[call.op].elementwise
    return Call(call.op, call.args | {name: call.args[name][..., elements] for name in arrays})


def part_of_step(step: Step, elements: Elements) -> Step:
    expect = step.expect and part_of_result(step.expect, elements)
    return step._replace(call=part(step.call, elements), expect=expect, pieces=())


def part_of_result(result: Values, elements: Elements) -> Values:
    return {name: array[elements] for name, array in result.items()}


def piece_around(step: Step, element: int) -> range:
    """The elements that are in one call with this one."""
    edges = _edges(step.pieces or [length(step.call)])
    return next(range(start, end) for start, end in edges if element < end)


def length(call: Call) -> int:
    """How many elements an elementwise call has."""
    return int(call.args[OPERATIONS[call.op].elementwise[0]].shape[-1])


def numbers_of(call: Call) -> Array:
    """What the elements of an elementwise call stand for. Of several operands, the least plain."""
    operation = OPERATIONS[call.op]
    field = operation.parameters[operation.elementwise[0]]
    assert isinstance(field.type, ArrayType)
    numbers = field.type.numbers(call.args[field.name], field.dtype(call.args))
    if numbers.ndim == 1:
        return numbers
    _, exponents = np.frexp(numbers)
    binades_from_one = np.where(np.isfinite(numbers), np.abs(exponents - 1), np.inf)
    return np.asarray(np.choose(binades_from_one.argmax(axis=0), numbers))


def _edges(lengths: Sequence[int]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(lengths, initial=0)))


def _joined(step: Step, answers: list[Answer]) -> Iterator[tuple[Step, Answer]]:
    """The pieces that got results as one step, and then each other piece as a step of its own."""
    name = OPERATIONS[step.call.op].results[0].name
    edges = _edges(step.pieces or [length(step.call)])
    answered, others = [], []
    for (start, end), answer in zip(edges, answers, strict=False):
        if answer.status == "result" and len(answer.result[name]) != end - start:
            counts = f"{plural(len(answer.result[name]), 'element')} for {end - start}"
            answer = Answer("error", {}, f"returned the wrong length: {counts}")
        if answer.status == "result":
            answered.append((start, end, answer.result[name]))
        else:
            others.append((part_of_step(step, slice(start, end)), answer))
    if answered:
        if len(answered) < len(edges):
            kept = np.concatenate([np.arange(start, end) for start, end, _ in answered])
            lengths = tuple(end - start for start, end, _ in answered)
            step = part_of_step(step, kept)._replace(pieces=lengths)
        parts = [items for *_, items in answered]
        yield step, Answer("result", {name: np.concatenate(parts) if parts[1:] else parts[0]})
    yield from others
