"""What the implementation answered, and the further questions that a diagnosis puts to it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import TypeVar

import numpy as np

from dtype_conformance.expectation import Observation, input_count, right_answer
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.planning.grids import empty_steps, sample
from dtype_conformance.session import Session
from dtype_conformance.targets.pieces import numbers_of, part_of_step
from dtype_mutations.diagnosis.record import Record, Signature, signature_of
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.model import GridPoint
from dtype_spec.operations import AREA_OF, OPERATIONS

# Each crash or hang costs a new process. After this many of its own, a diagnosis asks no more.
_MAX_LOST_PROCESSES = 2
# A probe is a few calls, or two short arrays: one of whole vectors, and one with a tail.
_PROBE_CALLS = 4
_PROBE_PIECES = (32, 15)
_PROBE_INPUTS = sum(_PROBE_PIECES)
# A failure that needs more elements than this is no fault of a formula.
_MOST_ELEMENTS = 2**16
# A run does not keep the answers of a check that passed.
_NOT_KEPT = Answer("result", {})

_Item = TypeVar("_Item")


class Evidence:
    """The answers of a run, and of the checks that it left out, whatever its `-k` was."""

    def __init__(self, session: Session, outcomes: Iterable[Outcome]) -> None:
        self._session = session
        self._verdicts: dict[str, str] = {}
        self._failed: dict[str, Record] = {}
        self._crashed: set[Signature] = set()
        self._lost_processes = 0
        self._given: dict[Signature, list[Check]] = defaultdict(list)
        self.too_large: list[Record] = []  # failures that are put to no mutant
        for outcome in outcomes:
            check, result, observations = outcome
            if not check.shape or _is_cut_down(observations):
                self._note(outcome)
                self._given[signature_of(check)].append(check)
            elif result.is_failure:
                self.too_large.append(Record(check, observations))
                if result.verdict == "crashed":
                    self._crashed.add(signature_of(check))
        self.reported = list(self._failed.values())  # the failures of the run itself
        self._cases = select_checks(replace(session.spec, grid_points={}), session.profile)
        self._points = cache(self._plain_points)
        self._checks = cache(self._select_checks)
        self._is_declined = cache(self._declines_a_zero)
        self._sample = cache(self._ask_sample)
        self._passed = lru_cache(maxsize=256)(self._passed_record)

    def records(self, signature: Signature) -> list[Record]:
        """Every judged check of the signature."""
        return self._records(self._checks(signature))

    def failed(self, signature: Signature) -> list[Record]:
        checks = self._checks(signature)
        return [self._failed[c.id] for c in checks if self._verdict(c) in ("failed", "crashed")]

    def cases(self, op: str) -> list[Record]:
        """The cases of the operation's area. Each listed mutant fails one."""
        return self._records(case for case in self._cases if AREA_OF[case.ops[0]] == AREA_OF[op])

    def samples(self, op: str, unrun_only: bool = False) -> Iterator[list[Record]]:
        """A few inputs of each grid, for one supported signature of the operation after another."""
        for signature in sorted(self._points(op), key=shuffled):
            if self._is_declined(signature):
                continue
            if unrun_only and all(check.id in self._verdicts for check in self._checks(signature)):
                continue
            if records := self._sample(signature):
                yield records

    def probe(self, record: Record, inputs: Array) -> Record | None:
        """A small record with some of these wrong inputs, and some right ones of the same check."""
        steps = list(zip(record.observations, record.split(inputs), strict=True))
        wrong = [(seen, own) for seen, own in steps if own.any()]
        seen, own = wrong[0]
        if own.size <= _PROBE_INPUTS or seen.answer.status != "result":
            chosen = _spread([seen for seen, _ in wrong], _PROBE_CALLS)
            right = [seen for seen, own in steps if own.size == 1 and not seen.wrong.any()]
            return Record(record.check, [*chosen, *_spread(right, _PROBE_CALLS // 2)])
        # A fault may depend on the position or the length, so the shorter array is asked anew.
        elements = np.resize(sample(np.flatnonzero(own), _PROBE_INPUTS), _PROBE_INPUTS)
        right_elements = sample(np.flatnonzero(~seen.wrong), _PROBE_INPUTS // 3)
        elements[::3][: right_elements.size] = right_elements
        step = part_of_step(seen.step, elements)._replace(pieces=_PROBE_PIECES)
        probe = self._ask(record.check, [step])
        # Only a case is put to the faults at its full length: long grids are too many.
        if probe and not probe.wrong.any() and not record.check.is_grid:
            return Record(record.check, [seen])
        return probe

    def before_cutting_down(self, failed: list[Record]) -> list[Observation]:
        """All the answers to one of these checks in each shape, which show where and when best."""
        checks = {record.check.shape: record.check for record in reversed(failed)}
        alive = [check for shape, check in checks.items() if shape and self._may_ask(check)]
        return [seen for check in alive for seen in self._session.observe(check)[0]]

    def passes(self, check: Check, call: Call) -> bool | None:
        """Whether one more call is right by the check's rule. None if it is invalid or declined."""
        if self._lost_processes >= _MAX_LOST_PROCESSES or right_answer(call).status != "result":
            return None
        answer = self._session.asker.probe(call)
        self._lost_processes += answer.is_fatal
        if answer.status == "unsupported":
            return None
        return not check.expectation(Step(call)).wrong(answer).any()

    def _plain_points(self, op: str) -> dict[Signature, dict[str, GridPoint]]:
        points: dict[Signature, dict[str, GridPoint]] = {}
        for point_id, point in self._session.spec.grid_points.items():
            is_plain = point.grid.op == op and not point.shape
            if is_plain and point.grid.rule in self._session.profile.rules:
                format = point.args.get("format", "")
                signature = Signature(op, OPERATIONS[op].dtypes(point.args), format)
                points.setdefault(signature, {})[point_id] = point
        return points

    def _select_checks(self, signature: Signature) -> list[Check]:
        """Planning all the grids takes a second, so each signature's are planned when needed."""
        given = self._given[signature]
        known = {check.id for check in given}
        own_points = self._points(signature.op).get(signature, {})
        points = {id_: point for id_, point in own_points.items() if id_ not in known}
        own_grids = replace(self._session.spec, cases={}, grid_points=points)
        cases = [c for c in self._cases if signature_of(c) == signature and c.id not in known]
        checks = [*given, *cases, *select_checks(own_grids, self._session.profile)]
        return sorted(checks, key=lambda check: check.id)

    def _records(self, checks: Iterable[Check]) -> list[Record]:
        records = []
        for check in checks:
            if self._verdict(check) == "passed":
                records.append(self._passed(signature_of(check), check.id))
            elif check.id in self._failed:
                records.append(self._failed[check.id])
        return records

    def _verdict(self, check: Check) -> str | None:
        if check.id not in self._verdicts and (outcome := self._run(check)):
            self._note(outcome)
        return self._verdicts.get(check.id)

    def _note(self, outcome: Outcome) -> None:
        check, result, observations = outcome
        self._verdicts[check.id] = result.verdict
        if result.is_failure:
            # Under a rule that is left open, only the crash counts.
            judged = [seen for seen in observations if result.judged or seen.answer.is_fatal]
            self._failed[check.id] = Record(check, judged)
        if result.verdict == "crashed":
            self._crashed.add(signature_of(check))

    def _passed_record(self, signature: Signature, check_id: str) -> Record:
        return self._as_passed(next(c for c in self._checks(signature) if c.id == check_id))

    def _as_passed(self, check: Check) -> Record:
        steps, _ = self._session.options.plan(check)
        observations = [
            Observation(check.expectation(step), _NOT_KEPT, np.zeros(input_count(step.call), bool))
            for step in steps
        ]
        return Record(check, observations)

    def _declines_a_zero(self, signature: Signature) -> bool:
        """Conversions have hundreds of signatures, and one call costs less than planning one."""
        if not OPERATIONS[signature.op].converts or self._lost_processes >= _MAX_LOST_PROCESSES:
            return False
        if signature in self._crashed:
            return True
        *_, zero = empty_steps(next(iter(self._points(signature.op)[signature].values())))
        bare = {
            field.name: zero.call.args[field.name] for field in OPERATIONS[zero.call.op].arguments
        }
        step = self._session.profile.as_usual(Step(Call(signature.op, bare)))
        answer = self._session.asker.probe(step.call)
        self._lost_processes += answer.is_fatal
        return answer.status == "unsupported" or answer.is_fatal

    def _ask_sample(self, signature: Signature) -> list[Record]:
        records = []
        for check in self._checks(signature):
            is_supported = self._verdicts.get(check.id) not in ("unsupported", "unspecified")
            is_plain_grid = check.point and not check.shape
            if is_plain_grid and is_supported and (record := self._ask(check, _few_steps(check))):
                records.append(record)
        return records

    def _ask(self, check: Check, steps: list[Step]) -> Record | None:
        """The answers to these steps, judged by the check's rule."""
        check = check.with_steps(steps)
        outcome = self._run(check)
        if outcome and outcome.result.verdict == "passed":
            return self._as_passed(check)
        if outcome and outcome.result.verdict == "failed":
            return Record(check, outcome.observations)
        return None

    def _may_ask(self, check: Check) -> bool:
        if self._lost_processes >= _MAX_LOST_PROCESSES or signature_of(check) in self._crashed:
            return False
        return not self._session.asker.why_given_up(check.ops)

    def _run(self, check: Check) -> Outcome | None:
        if not self._may_ask(check):
            return None
        outcome = self._session.run(check)
        if outcome.result.verdict == "crashed":
            self._crashed.add(signature_of(check))
            self._lost_processes += 1
        return outcome


def shuffled(key: object) -> bytes:
    """A sort key that mixes things up, in the same way on every run."""
    return hashlib.sha256(repr(key).encode()).digest()


def _few_steps(check: Check) -> list[Step]:
    steps = []
    for step in _spread(list(check.steps()), _PROBE_CALLS):
        is_long = input_count(step.call) > _PROBE_INPUTS
        steps.append(part_of_step(step, _few_elements(step.call)) if is_long else step)
    return steps


def _few_elements(call: Call) -> Array:
    """Some from all over, and the infinities, which are too rare to be met by chance."""
    numbers = numbers_of(call)
    anywhere = sample(np.arange(numbers.size), _PROBE_INPUTS)
    return np.union1d(anywhere, np.flatnonzero(np.isinf(numbers))[:2])


def _spread(items: list[_Item], count: int) -> list[_Item]:
    return [items[index] for index in sample(np.arange(len(items)), count)]


def _is_cut_down(observations: list[Observation]) -> bool:
    sizes = [OPERATIONS[seen.step.call.op].size(seen.step.call.args) for seen in observations]
    return bool(sizes) and max(sizes) <= _MOST_ELEMENTS
