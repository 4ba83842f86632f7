"""Run one check against an implementation, and give its verdict."""

from functools import partial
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
        result = partial(Result, check.id, check.rule_id, op=check.ops[0], dtypes=check.dtypes)
        answered, gap = self._put(check)
        fatal = [(step, a) for step, a in answered if a.status in ("crashed", "timeout")]
        if fatal:
            step, answer = fatal[0]
            crash = Observation(step, answer, np.ones(input_count(step.call), bool))
            shown = example(check, crash, judged=check.rule_id not in self.profile.open_rules)
            return Outcome(check, result("crashed", detail=shown.got, example=shown), [crash])

        inputs = sum(input_count(step.call) for step, _ in answered)
        if answered and check.rule_id in self.profile.open_rules:
            step, answer = answered[0]
            seen = Observation(step, answer, np.zeros(input_count(step.call), bool))
            detail, shown = _habit(check, step, answer), example(check, seen, judged=False)
            return Outcome(
                check, result("unspecified", inputs=inputs, detail=detail, example=shown), []
            )

        observations = [observe(check, step, answer) for step, answer in answered]
        if faults := [seen for seen in observations if seen.wrong.any()]:
            wrong = sum(int(seen.wrong.sum()) for seen in faults)
            shown = example(check, faults[0])
            verdict = result("failed", inputs=inputs, wrong=wrong, example=shown)
        elif gap:  # a check passes only if all of it was checked
            verdict = result("unsupported", inputs=inputs, detail=gap)
        else:
            verdict = result("passed", inputs=inputs)
        return Outcome(check, verdict, observations)

    def _put(self, check: Check) -> tuple[list[tuple[Step, Answer]], str]:
        """The steps that were answered, and why any others were not."""
        missing = [op for op in check.ops if op not in self._offered]
        gap = f"there is no `{missing[0]}`" if missing else ""
        steps = []
        for step in check.steps() if len(missing) < len(check.ops) else ():
            if call := self.conventions.complete(step.call):
                steps.append(step._replace(call=call))
            else:
                gap = gap or f"`{step.call.op}` does not name the option that this check sets"
        answered = []
        for step, answer in ask_steps(self._ask, steps) if steps else ():
            if answer.status == "unsupported":
                gap = gap or answer.message or "not implemented"
            else:
                answered.append((step, answer))
        return answered, gap

    def _ask(self, calls: list[Call]) -> list[Answer]:
        answers = self._implementation.ask([self.conventions.as_sent(call) for call in calls])
        self.patience.record(calls[len(answers) - 1].op, answers[-1].status)
        return answers

    def _probe(self, call: Call) -> Answer:
        reason = self.patience.why_given_up(call.op)
        return Answer("unsupported", {}, reason) if reason else self._ask([call])[0]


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
