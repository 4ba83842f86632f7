"""What the implementation answered, and the further questions that a diagnosis puts to it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from dtype_conformance.judging.expectation import Expectation, Observation, input_count
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.grids import sample
from dtype_conformance.planning.pieces import part
from dtype_conformance.session import Session
from dtype_mutations.diagnosis.faults import area_of
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Step

_Item = TypeVar("_Item")

# Each crash or hang costs a new process. After this many of its own, a diagnosis asks no more.
_MAX_LOST_PROCESSES = 2
# A probe is two short arrays: whole vectors only, and a vector with a tail.
_PROBE_PIECES = (32, 15)
_PROBE_INPUTS = sum(_PROBE_PIECES)
_PROBE_CALLS = 4


class Signature(NamedTuple):
    """An operation with its dtypes. A fault is named, or not, for a whole signature."""

    op: str
    dtypes: tuple[str, ...]


def signature_of(check: Check) -> Signature:
    return Signature(check.ops[0], check.dtypes)


class Record:
    """The answers to one check. Its flags run over the inputs of all its steps, in order."""

    def __init__(self, check: Check, observations: Sequence[Observation]) -> None:
        self.check = check
        self.signature = signature_of(check)
        self.observations = observations
        self.wrong: Array = np.concatenate([seen.wrong for seen in observations])

    def split(self, flags: Array) -> list[Array]:
        """The flags of each step."""
        ends = np.cumsum([seen.wrong.size for seen in self.observations])
        return np.split(flags, ends[:-1])

    def narrowed(self, flags: Array) -> list[Observation]:
        """The observations that have any of these inputs, with only those marked as wrong."""
        steps = zip(self.observations, self.split(flags), strict=True)
        return [seen._replace(wrong=own) for seen, own in steps if own.any()]


class Evidence:
    """The answers of a run, and of the checks that it left out, whatever its `-k` was."""

    def __init__(self, session: Session, outcomes: Iterable[Outcome]) -> None:
        self._session = session
        self._outcomes = {outcome.check.id: outcome for outcome in outcomes}
        self._lost_processes = 0
        self._crashed = {
            signature_of(outcome.check)
            for outcome in self._outcomes.values()
            if outcome.result.verdict == "crashed"
        }
        self._failed = {
            check_id: Record(outcome.check, outcome.observations)
            for check_id, outcome in self._outcomes.items()
            if outcome.result.is_failure
        }
        self.reported = list(self._failed.values())  # the failures of the run itself
        self._passed = lru_cache(maxsize=64)(self._passed_record)
        self._sampled = cache(self._sampled_records)

    def records(self, signature: Signature) -> list[Record]:
        """Every judged check of the signature."""
        records = map(self._record, self._checks[signature].values())
        return [record for record in records if record]

    def failed(self, signature: Signature) -> list[Record]:
        for check in self._checks[signature].values():
            self._outcome(check)
        return [self._failed[id_] for id_ in self._checks[signature] if id_ in self._failed]

    def cases(self, op: str) -> list[Record]:
        """The cases of the operation's area. Each listed mutant fails one."""
        checks = [
            check
            for signature, checks in self._checks.items()
            if signature.op in area_of(op)
            for check in checks.values()
            if not check.is_grid
        ]
        return [record for record in map(self._record, checks) if record]

    def samples(self, op: str) -> Iterator[list[Record]]:
        """A few inputs of each grid, for one supported signature of the operation after another."""
        signatures = [signature for signature in self._checks if signature.op == op]
        return filter(None, map(self._sampled, sorted(signatures, key=shuffled)))

    def probe(self, record: Record, inputs: Array) -> Record | None:
        """A small record with some of these wrong inputs, and some right ones of the same check."""
        steps = list(zip(record.observations, record.split(inputs), strict=True))
        wrong = [(seen, own) for seen, own in steps if own.any()]
        seen, own = wrong[0]
        if own.size <= _PROBE_INPUTS or seen.step.expect is not None:
            right = [seen for seen, _ in steps if not seen.wrong.any()]
            chosen = _spread([seen for seen, _ in wrong], _PROBE_CALLS)
            return Record(record.check, [*chosen, *_spread(right, _PROBE_CALLS // 2)])
        # A fault may hang on the position or the length, so the shorter array is asked anew.
        elements = np.resize(sample(np.flatnonzero(own), _PROBE_INPUTS), _PROBE_INPUTS)
        right_elements = sample(np.flatnonzero(~seen.wrong), _PROBE_INPUTS // 3)
        elements[::3][: right_elements.size] = right_elements
        step = seen.step._replace(call=part(seen.step.call, elements), pieces=_PROBE_PIECES)
        return self._ask(record.check, [step])

    @cached_property
    def _checks(self) -> dict[Signature, dict[str, Check]]:
        checks: dict[Signature, dict[str, Check]] = defaultdict(dict)
        for check in *self._session.checks(), *(o.check for o in self._outcomes.values()):
            if self._session.profile.judges(check.rule_id) or check.id in self._failed:
                checks[signature_of(check)][check.id] = check
        return checks

    def _record(self, check: Check) -> Record | None:
        outcome = self._outcome(check)
        if outcome and outcome.result.verdict == "passed":
            return self._passed(check.id)
        return self._failed.get(check.id)

    def _outcome(self, check: Check) -> Outcome | None:
        if check.id not in self._outcomes and (outcome := self._run(check)):
            self._outcomes[check.id] = outcome
            if outcome.result.is_failure:
                self._failed[check.id] = Record(check, outcome.observations)
        return self._outcomes.get(check.id)

    def _passed_record(self, check_id: str) -> Record:
        return self._as_passed(self._outcomes[check_id].check)

    def _as_passed(self, check: Check) -> Record:
        """A run does not keep the answers of a check that passed. The right ones stand for them."""
        expectations = map(check.expectation, self._session.options.plan(check)[0])
        return Record(check, [_as_if_right(expectation) for expectation in expectations])

    def _sampled_records(self, signature: Signature) -> list[Record]:
        grids = [check for check in self._checks[signature].values() if check.is_grid]
        records = (self._ask(check, _few_steps(check)) for check in grids)
        return [record for record in records if record]

    def _ask(self, check: Check, steps: list[Step]) -> Record | None:
        """The answers to these steps, judged by the check's rule."""
        outcome = self._run(check._replace(steps=lambda: steps))
        if outcome and outcome.result.verdict == "passed":
            return self._as_passed(outcome.check)
        return Record(check, outcome.observations) if outcome and outcome.observations else None

    def _run(self, check: Check) -> Outcome | None:
        if signature_of(check) in self._crashed or self._lost_processes >= _MAX_LOST_PROCESSES:
            return None
        outcome: Outcome = self._session.run(check)
        if outcome.result.verdict == "crashed":
            self._crashed.add(signature_of(check))
            self._lost_processes += 1
        return outcome


def right_answer(seen: Observation) -> Answer:
    result = seen.expectation.result
    return Answer("result" if result else "refused", result)


def _as_if_right(expectation: Expectation) -> Observation:
    none_wrong = np.zeros(input_count(expectation.step.call), bool)
    seen = Observation(expectation, Answer("refused", {}), none_wrong)
    return seen._replace(answer=right_answer(seen))


def shuffled(key: object) -> bytes:
    """A sort key that mixes things up, in the same way on every run."""
    return hashlib.sha256(repr(key).encode()).digest()


def _few_steps(check: Check) -> list[Step]:
    steps = []
    for step in _spread(list(check.steps()), _PROBE_CALLS):
        if (count := input_count(step.call)) > _PROBE_INPUTS:
            elements = sample(np.arange(count), _PROBE_INPUTS)
            step = step._replace(call=part(step.call, elements), pieces=())
        steps.append(step)
    return steps


def _spread(items: list[_Item], count: int) -> list[_Item]:
    return [items[index] for index in sample(np.arange(len(items)), count)]
