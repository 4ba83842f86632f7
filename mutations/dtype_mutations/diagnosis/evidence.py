"""All that an implementation answered for one operation and dtype, and how a suspect compares."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.grids.common import SHORT_LENGTHS, sample
from dtype_conformance.judge import wrong_inputs
from dtype_conformance.observations import Observation, observe, part
from dtype_conformance.runner import Outcome
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer
from dtype_spec.operations import OPERATIONS


class Exhibit(NamedTuple):
    check: Check
    seen: Observation

    def is_matched_by(self, answer: Answer) -> bool:
        """Whether this answer is wrong in just the same way, and right wherever ours is right."""
        step, ours, wrong = self.seen
        if step.expect and ours.status == "result":
            ours = ours._replace(result={name: ours.result[name] for name in step.expect})
        differs = wrong_inputs(step.call, ours, answer, self.check.rule.bits)
        if not differs.any():
            return True
        # Two answers can differ and both be right, where a rule permits either.
        return not (differs & wrong).any() and not (differs & self.wrong_in(answer)).any()

    def wrong_in(self, answer: Answer) -> Array:
        return observe(self.check, self.seen.step, answer).wrong


@dataclass(eq=False)
class Evidence:
    op: str
    dtypes: tuple[str, ...]
    exhibits: list[Exhibit]

    @cached_property
    def faults(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if exhibit.seen.wrong.any()]

    @cached_property
    def failed_checks(self) -> list[str]:
        return list(dict.fromkeys(exhibit.check.id for exhibit in self.faults))

    @cached_property
    def inputs(self) -> int:
        return sum(exhibit.seen.wrong.size for exhibit in self.exhibits)

    @cached_property
    def witness(self) -> Exhibit:
        """One small wrong answer, which clears most suspects at little cost."""
        if not OPERATIONS[self.op].elementwise:
            return self.faults[len(self.faults) // 2]
        return _excerpt(max(self.faults, key=lambda fault: int(fault.seen.wrong.sum())))


def gather(outcomes: Iterable[Outcome]) -> list[Evidence]:
    """The evidence for each operation and dtype that has a wrong answer and never broke down."""
    exhibits = defaultdict(list)
    for check, _, observations in outcomes:
        for seen in observations:
            op, args = seen.step.call
            exhibits[op, tuple(OPERATIONS[op].dtypes(args))].append(Exhibit(check, seen))
    # An exception or a crash speaks for itself, and tells no two faults apart.
    answered = [
        Evidence(op, dtypes, found)
        for (op, dtypes), found in exhibits.items()
        if all(exhibit.seen.answer.status in ("result", "refused") for exhibit in found)
    ]
    return [evidence for evidence in answered if evidence.faults]


def _excerpt(exhibit: Exhibit) -> Exhibit:
    """A short piece as it was asked, since a fault may hang on position, or else a sample."""
    step, answer, wrong = exhibit.seen
    if answer.status != "result" or wrong.size <= max(SHORT_LENGTHS):
        return exhibit
    chosen = sample(np.flatnonzero(wrong), 64)
    for start, end in pairwise(accumulate(step.pieces, initial=0)):
        if end - start <= max(SHORT_LENGTHS) and wrong[start:end].any():
            chosen = np.arange(start, end)
    expect = step.expect and {name: array[chosen] for name, array in step.expect.items()}
    step = step._replace(call=part(step.call, chosen), expect=expect, pieces=())
    answer = answer._replace(result={name: array[chosen] for name, array in answer.result.items()})
    return Exhibit(exhibit.check, Observation(step, answer, wrong[chosen]))
