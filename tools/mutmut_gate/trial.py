"""The spec's judged checks with their right answers fixed, so that a mutant can be put to them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.planning.pieces import ask_steps
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.model import Spec

Ask = Callable[[list[Call]], list[Answer]]


class Trial(NamedTuple):
    check: Check
    steps: list[Step]  # with every option set, and the right answer in `expect` or `refusal`

    def is_failed_by(self, ask: Ask) -> bool:
        # An implementation that calls a check unsupported does not fail it.
        return any(
            answer.status != "unsupported" and self.check.expectation(step).wrong(answer).any()
            for step, answer in ask_steps(ask, self.steps)
        )


def trials(spec: Spec, unmutated: Ask) -> Iterator[Trial]:
    """Each judged check, under the profile that states its rule."""
    for profile in spec.profiles.values():
        for check in select_checks(spec, profile):
            if check.rule.profiles[0] != profile.name or check.rule_id in profile.open_rules:
                continue
            steps = [profile.as_usual(step) for step in check.steps()]
            answered = ask_steps(unmutated, steps)
            yield Trial(check, [_with_answer(step, answer) for step, answer in answered])


def _with_answer(step: Step, answer: Answer) -> Step:
    if step.expect is not None:
        return step
    if answer.status == "refused":
        return step._replace(refusal="required")
    return step._replace(expect=answer.result)
