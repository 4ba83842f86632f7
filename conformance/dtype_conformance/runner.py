"""Run one check against an implementation, and give its verdict."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from dtype_conformance.checks import Check
from dtype_conformance.conventions import WORDS, Convention, Conventions, closest
from dtype_conformance.examples import example
from dtype_conformance.grids.common import sample
from dtype_conformance.implementation import Answering
from dtype_conformance.judge import input_count
from dtype_conformance.observations import Observation, ask_steps, observe, part
from dtype_conformance.patience import Patience
from dtype_conformance.report import Result
from dtype_spec.calls import Answer, Call
from dtype_spec.model import Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

_SCOUTING_STEPS = 9


class Outcome(NamedTuple):
    check: Check
    result: Result
    observations: list[Observation]  # the judged ones


class Runner:
    def __init__(self, implementation: Answering, profile: Profile) -> None:
        self.profile = profile
        self.patience = Patience()
        self._implementation = implementation
        self._offered = implementation.greeting.operations
        self.conventions = Conventions(profile, self._offered, self._probe)

    def why_given_up(self, check: Check) -> str | None:
        """Why this check should not be run: the implementation keeps hanging or crashing."""
        reasons = (self.patience.why_given_up(op) for op in check.ops if op in self._offered)
        return next(filter(None, reasons), None)

    def run(self, check: Check) -> Outcome:
        judged = check.rule_id not in self.profile.open_rules
        gaps = [f"there is no `{op}`" for op in check.ops if op not in self._offered]
        seen = [
            observe(check, step, answer)
            if judged and not answer.is_fatal
            else Observation(step, answer, np.full(input_count(step.call), answer.is_fatal))
            for step, answer in self._put(check, gaps)
        ]
        result = Result(check.id, check.rule_id, "passed", check.ops[0], check.dtypes)
        result.inputs = sum(observation.wrong.size for observation in seen)
        if seen and seen[-1].answer.is_fatal:
            result.verdict, result.example = "crashed", example(check, seen[-1], judged)
            result.detail = result.example.got
        elif seen and not judged:
            result.verdict, result.example = "unspecified", example(check, seen[0], judged)
            result.detail = _habit(check, seen[0].step, seen[0].answer)
        elif faults := [observation for observation in seen if observation.wrong.any()]:
            result.verdict, result.example = "failed", example(check, faults[0])
            result.wrong = sum(int(fault.wrong.sum()) for fault in faults)
        elif gaps:  # a check passes only if all of it was checked
            result.verdict, result.detail = "unsupported", gaps[0]
        return Outcome(check, result, seen if judged else [])

    def _put(self, check: Check, gaps: list[str]) -> Iterator[tuple[Step, Answer]]:
        """The steps that are answered. Why any other is not goes into `gaps`."""
        steps = iter(check.steps() if any(op in self._offered for op in check.ops) else ())
        # Most libraries lack most dtypes. A grid's first steps show that, and the rest is not made.
        for batch in islice(steps, _SCOUTING_STEPS if check.is_grid else None), steps:
            goes_on = False
            for step, answer in ask_steps(self._ask, list(self._expressible(batch, gaps))):
                if answer.status == "unsupported":
                    gaps.append(answer.message or "not implemented")
                else:
                    goes_on = not answer.is_fatal
                    yield step, answer
            if not goes_on:
                return

    def _expressible(self, steps: Iterable[Step], gaps: list[str]) -> Iterator[Step]:
        for step in steps:
            if call := self.conventions.complete(step.call):
                yield step._replace(call=call)
            else:
                gaps.append(f"`{step.call.op}` does not name the option that this check sets")

    def _ask(self, calls: list[Call]) -> Iterator[Answer]:
        answers = self._implementation.ask([self.conventions.as_sent(call) for call in calls])
        for call, answer in zip(calls, answers, strict=False):
            if answer.is_fatal or call is calls[-1]:
                self.patience.record(call.op, answer.status)
            yield answer

    def _probe(self, call: Call) -> Answer:
        reason = self.patience.why_given_up(call.op)
        return Answer("unsupported", {}, reason) if reason else next(self._ask([call]))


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
