"""The answers that the reference gives with a kernel fault round it."""

from collections.abc import Sequence

from dtype_conformance.area import Ask
from dtype_conformance.expectation import right_answer
from dtype_conformance.targets.pieces import cut, joined_answer
from dtype_mutations.kernel.faults import KernelFault
from dtype_spec.calls import Answer, Call, Step


class FaultyAnswers:
    """To the same steps, with one fault after another. Each right answer is worked out once."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._calls = [call for step in steps for call in cut(step)]
        self._right: dict[int, Answer | None] = dict.fromkeys(map(id, self._calls))

    def with_fault(self, fault: KernelFault) -> list[Answer] | None:
        """An answer for each step, or None if no call meets the fault."""
        faulty = list(map(fault.plant(self._ask), self._calls))
        if not any(faulty):
            return None
        unread = (own or self._ask(call) for own, call in zip(faulty, self._calls, strict=True))
        return [joined_answer(step, unread) for step in self._steps]

    def _ask(self, call: Call) -> Answer:
        if id(call) not in self._right:  # the fault has changed it
            return right_answer(call)
        answer = self._right[id(call)] or right_answer(call)
        self._right[id(call)] = answer
        return answer


def after(calls: Sequence[Call], fault: KernelFault) -> Ask:
    """An implementation with this fault, which has been asked these calls."""
    faulty = fault.plant(right_answer)
    for call in calls:
        faulty(call)
    return lambda call: faulty(call) or right_answer(call)
