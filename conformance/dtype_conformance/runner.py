"""Run one check against an implementation, and give its verdict."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.conventions import WORDS, Convention, Conventions, closest
from dtype_conformance.examples import example
from dtype_conformance.fingerprint import fingerprint
from dtype_conformance.grids.common import sample
from dtype_conformance.implementation import Answering
from dtype_conformance.judge import input_count
from dtype_conformance.observations import Observation, ask_steps, observe, part
from dtype_conformance.patience import Patience
from dtype_conformance.report import Result
from dtype_conformance.reports.text import plural
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

# The steps of a grid that are asked first, with its last. If all are declined, no more are asked.
_FIRST_ASKED = (0, 1, 2, 3, 4, 8, 16, 32, 64, 128)
# A check goes on after a crash, so that one bad input hides no other. A hang ends it at once.
_MOST_CRASHES = 3


class GivenUpError(Exception):
    """A check was not run, as the implementation keeps hanging or crashing."""


class Outcome(NamedTuple):
    check: Check
    result: Result
    observations: list[Observation]  # the judged ones


class Runner:
    def __init__(self, implementation: Answering, profile: Profile) -> None:
        self.profile = profile
        self.patience = Patience()
        self.notes: list[str] = []
        self._lost = 0  # processes, in the check at hand
        self._implementation = implementation
        self._offered = implementation.greeting.operations
        self.conventions = Conventions(profile, self._offered, self._probe)

    def why_given_up(self, check: Check) -> str | None:
        """Why this check should not be run: the implementation keeps hanging or crashing."""
        reasons = (self.patience.why_given_up(op) for op in check.ops if op in self._offered)
        return next(filter(None, reasons), None)

    def run(self, check: Check) -> Outcome:
        """The check's outcome, unless the implementation keeps hanging or cannot be restarted."""
        if reason := self.why_given_up(check):
            raise GivenUpError(reason)
        outcome = self.judge(check)
        if not outcome.result.is_failure and (reason := self.why_given_up(check)):
            raise GivenUpError(reason)
        return outcome

    def judge(self, check: Check) -> Outcome:
        judged = check.rule_id not in self.profile.open_rules
        gaps = [f"there is no `{op}`" for op in check.ops if op not in self._offered]
        seen = [
            observe(check, step, answer)
            if judged and not answer.is_fatal
            else Observation(step, answer, np.full(input_count(step.call), answer.is_fatal))
            for step, answer in self._put(check, gaps)
        ]
        result = Result(
            check.id, check.rule_id, "passed", check.ops[0], check.dtypes, judged=judged
        )
        result.inputs = sum(observation.wrong.size for observation in seen)
        crashes = [observation for observation in seen if observation.answer.is_fatal]
        faults = [o for o in seen if o.wrong.any() and not o.answer.is_fatal]
        # A wrong value says more than an exception, which may be only for the empty input.
        faults.sort(key=lambda fault: fault.answer.status != "result")
        result.wrong = sum(int(fault.wrong.sum()) for fault in faults)
        if crashes:
            result.verdict, result.example = "crashed", example(check, crashes[0], judged)
            result.detail = result.example.got
            if faults:
                also = example(check, faults[0])
                result.example.note = (
                    f"it also has {plural(result.wrong, 'input')} wrong: "
                    f"for {also.input}, expected {also.expected}, got {also.got}"
                )
        elif faults:
            result.verdict, result.example = "failed", example(check, faults[0])
        elif seen and not judged:
            result.verdict, result.example = "unspecified", example(check, seen[0], judged)
            result.detail = _habit(check, seen[0].step, seen[0].answer)
        elif gaps:  # a check passes only if all of it was checked
            result.verdict, result.detail = "unsupported", gaps[0]
        if result.is_failure:
            result.fingerprint = fingerprint(check, seen)
        return Outcome(check, result, seen if judged else [])

    def _put(self, check: Check, gaps: list[str]) -> list[tuple[Step, Answer]]:
        """The steps that are answered. Why any other is not goes into `gaps`."""
        if not any(op in self._offered for op in check.ops):
            return []
        steps = list(self._expressible(check.steps(), gaps))
        self._lost = 0
        # Most libraries lack most dtypes. A few steps from all over a grid show that.
        is_long = check.is_grid and len(steps) > len(_FIRST_ASKED)
        first = {*_FIRST_ASKED, len(steps) - 1} if is_long else set(range(len(steps)))
        answered = self._answered([s for i, s in enumerate(steps) if i in first], gaps)
        if answered and is_long:
            answered += self._answered([s for i, s in enumerate(steps) if i not in first], gaps)
            place = {id(step): index for index, step in enumerate(steps)}
            answered.sort(key=lambda pair: place.get(id(pair[0]), 0))
        return answered

    def _answered(self, steps: list[Step], gaps: list[str]) -> list[tuple[Step, Answer]]:
        pairs = list(ask_steps(self._ask, steps))
        gaps += [a.message or "not implemented" for _, a in pairs if a.status == "unsupported"]
        return [(step, answer) for step, answer in pairs if answer.status != "unsupported"]

    def _expressible(self, steps: Iterable[Step], gaps: list[str]) -> Iterator[Step]:
        for step in steps:
            if call := self.conventions.complete(step.call):
                yield step._replace(call=call)
            else:
                gaps.append(f"`{step.call.op}` does not name the option that this check sets")

    def _ask(self, calls: list[Call]) -> list[Answer]:
        """An answer to each call in turn, until this check has cost too many processes."""
        answers: list[Answer] = []
        while (rest := calls[len(answers) :]) and self._lost < _MOST_CRASHES:
            try:
                answers += self._implementation.ask([self.conventions.as_sent(c) for c in rest])
            except NoVerdictError as error:
                self.patience.failed_restart = f"it could not be restarted: {error}"
                return [*answers, Answer("unsupported", {}, self.patience.failed_restart)]
            last = answers[-1]
            self.patience.record(calls[len(answers) - 1].op, last.status)
            if last.is_fatal:
                self._lost += _MOST_CRASHES if last.status == "timeout" else 1
        return answers

    def _probe(self, call: Call) -> Answer:
        if reason := self.patience.why_given_up(call.op):
            return Answer("unsupported", {}, reason)
        self._lost = 0
        [answer] = self._ask([call])
        if answer.is_fatal:
            self.notes.append(f"while its conventions were being found, it {answer.message}")
        return answer


def _habit(check: Check, step: Step, answer: Answer) -> str:
    """Name the convention that a cast follows where the standard leaves it open."""
    option = check.rule.observes
    if option is None or step.call.op != "cast" or answer.status != "result":
        return ""
    some = sample(np.arange(len(answer.result["codes"])), 512)
    choices = OPERATIONS["cast"].parameters[option].choices
    candidates: list[Convention] = [{option: choice} for choice in choices if choice != "chop"]
    sampled = Answer("result", {"codes": answer.result["codes"][some]})
    best, misses = closest(part(step.call, some), sampled, candidates)
    return f"{option}: {'no one convention' if misses else WORDS[best[option]]}"
