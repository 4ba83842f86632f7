"""What is acceptable for a call. Every command judges with this, so it needs NumPy alone."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dtype_conformance.adapters import reference
from dtype_conformance.targets.pieces import length
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Answer, Bits, Call, Field, Step, Values
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import BYTES, is_identical

# The right answer to a call, from the reference in this process.
right_answer = Adapter(reference).answer_uncopied


class Breach(NamedTuple):
    """How a result breaks a condition."""

    kind: str  # the same few words for each breach of this kind, such as "the order is lost"
    note: str  # this breach, with its numbers
    wrong: Array | None = None  # a flag for each element of the input, if only some are to blame
    steps: float = math.inf  # how far off the worst is, where steps of its dtype measure that
    # Where the answers are random: by name, the least and the most that each size of it can be.
    sizes: Mapping[str, tuple[float, float]] = {}
    is_borderline: bool = False  # another run of the same implementation may not show it
    is_inexact: bool = False  # there is an exact answer, and this one is just too far from it
    # Of an elementwise call whose answers disagree: a result in which they would agree.
    consistent: Values | None = None


# From a call's arguments and its result: how the result breaks the rule, or None if it does not.
Condition = Callable[[Values, Values], Breach | None]


@dataclass
class Expectation:
    """One answer, any of several, a refusal, or a condition on the answer."""

    step: Step  # with every option set
    either: Sequence[dict[str, str]] = ()  # other options, any of which one element may follow
    bits: Bits = "all"  # of a packed result, those that are judged
    condition: Condition | None = None
    _result: Values | None = None

    @property
    def result(self) -> Values:
        """The parts of the usual right result that are judged. Empty if there is no such result."""
        return self.work_out() if self._result is None else self._result

    def work_out(self) -> Values:
        """Find `result` now, as may be done while the implementation makes its own."""
        if self.step.refusal == "required" or self.condition:
            self._result = {}
        elif self.step.expect is None:
            self._result = _reference(self.step, {})
        else:
            self._result = _under_its_conventions(self.step, self.step.expect)
        return self._result

    def results(self) -> Iterator[Values]:
        """Each right result, the usual one first. Each element may come from any of them."""
        if self.result:
            yield self.result
            others = (_right_answer(self.step, options) for options in self.either)
            yield from (other.result for other in others if other.status == "result")

    def wrong(self, answer: Answer) -> Array:
        """A flag for each input: each element of an elementwise call, or else the call itself."""
        call, refusal = self.step.call, self.step.refusal
        if answer.status != "result":
            may_refuse = answer.status == "refused" and refusal != "never"
            return np.full(input_count(call), not may_refuse)
        if self.condition and refusal != "required":
            breach = self.breach(answer)
            if breach and breach.consistent and breach.wrong is not None:
                return breach.wrong
            return np.full(input_count(call), breach is not None)
        if self.result and _is_identical(self.result, answer.result):
            return np.zeros(input_count(call), bool)
        if not self.result:
            return np.ones(input_count(call), bool)
        return self._by_input(self.wrong_items(answer.result))

    def breach(self, answer: Answer) -> Breach | None:
        if self.condition and answer.status == "result":
            return self.condition(self.step.call.args, answer.result)
        return None

    def wrong_items(self, got: Values) -> Values:
        """For each part that is judged, a flag, or one for each item that no right result has."""
        wrong: Values = dict.fromkeys(self.result, True)
        for right in self.results():
            wrong = {name: wrong[name] & own for name, own in self._differences(right, got).items()}
            if not any(map(np.any, wrong.values())):
                break
        return wrong

    def differences(self, one: Answer, other: Answer) -> Array:
        """A flag for each input on which two answers differ, in what is judged."""
        if one.status == other.status == "result":
            judged = {name: one.result[name] for name in self.step.expect or one.result}
            return self._by_input(self._differences(judged, other.result))
        return np.full(input_count(self.step.call), one.status != other.status)

    def _differences(self, right: Values, got: Values) -> Values:
        """Where two results differ, for each of the parts that `right` has."""
        operation, args = OPERATIONS[self.step.call.op], self.step.call.args
        differs = {}
        for field in operation.results:
            if field.name in right:
                ours = self._judged_bits(field, right[field.name])
                theirs = self._judged_bits(field, got[field.name])
                differs[field.name] = field.type.differs(ours, theirs, field.dtype(args))
        return differs

    def _by_input(self, parts: Values) -> Array:
        inputs = np.zeros(input_count(self.step.call), bool)
        for flags in parts.values():
            inputs |= flags if np.shape(flags) == inputs.shape else np.any(flags)
        return inputs

    def canonical(self, got: Values) -> list[object]:
        """A result as plain data, without what is not judged."""
        call = self.step.call
        return [
            field.type.canonical(self._judged_bits(field, got[field.name]), field.dtype(call.args))
            for field in OPERATIONS[call.op].results
            if field.name in got and field.name in (self.step.expect or got)
        ]

    def bit_range(self, field: Field, size: int) -> tuple[int, int] | None:
        """The bits that are judged in a packed result of `size` bytes, unless all are."""
        if field.type is not BYTES or self.bits == "all":
            return None
        op, args = self.step.call
        elements = OPERATIONS[op].element_count(args) * lookup(field.dtype(args)).bits
        used = elements + int(args.get("offset", 0))
        return (0, used) if self.bits == "elements" else (used, 8 * size)

    def _judged_bits(self, field: Field, value: Any) -> Any:
        if field.type is not BYTES or not (span := self.bit_range(field, len(value))):
            return value
        judged = int.from_bytes(value, "little") % (1 << span[1]) >> span[0]
        return judged.to_bytes(len(value), "little")


class Observation(NamedTuple):
    expectation: Expectation
    answer: Answer
    wrong: Array  # a flag for each input

    @property
    def step(self) -> Step:
        return self.expectation.step


def input_count(call: Call) -> int:
    """An elementwise call has an input for each element. Any other, or an empty one, is one."""
    return max(length(call), 1) if OPERATIONS[call.op].elementwise else 1


def _is_identical(right: Values, got: Values) -> bool:
    """Most answers are, and this is far quicker than to compare them element by element."""
    return all(is_identical(ours, got[name]) for name, ours in right.items())


def _right_answer(step: Step, options: Values) -> Answer:
    (op, args), pool = step.call, step.pool
    # A call that has been cut down is no longer the one that was gathered.
    if pool is None or any(args[name] is not large for name, large in pool.large.items()):
        return right_answer(Call(op, args | options))
    small = right_answer(Call(op, args | pool.small | options))
    return small._replace(result=pool.gather(small.result)) if small.result else small


def _reference(step: Step, options: Values) -> Values:
    right = _right_answer(step, options)
    if right.status != "result":
        raise NoVerdictError(f"the reference cannot answer it: {right.message}")
    return right.result


def _under_its_conventions(step: Step, expect: Values) -> Values:
    """A case's values, but for those that a convention which the profile declares must change."""
    args = step.call.args
    assumed = {o: choices[0] for o, choices in step.assumes.items() if args[o] not in choices}
    if not assumed or not expect:
        return expect
    declared, usual = _reference(step, {}), _reference(step, assumed)
    return {k: np.where(declared[k] == usual[k], expect[k], declared[k]) for k in expect}
