"""The spec's judged checks with their right answers fixed, so that a mutant can be put to them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.planning.pieces import ask_steps
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

Ask = Callable[[list[Call]], list[Answer]]
Effect = Literal["wrong answer", "exception"] | None


class Trial(NamedTuple):
    check: Check
    steps: list[Step]  # with every option set, and the right answer in `expect` or `refusal`

    def effect_of(self, ask: Ask) -> Effect:
        """A refusal is an exception too. One that calls a check unsupported does not fail it."""
        statuses = {
            answer.status
            for step, answer in ask_steps(ask, self.steps)
            if answer.status != "unsupported" and self.check.expectation(step).wrong(answer).any()
        }
        if "result" in statuses:
            return "wrong answer"
        return "exception" if statuses else None


def worst_effect(effects: Iterable[Effect]) -> Effect:
    """It takes no more effects once it has met a wrong answer."""
    worst: Effect = None
    for effect in effects:
        if effect == "wrong answer":
            return effect
        worst = worst or effect
    return worst


def trials(spec: Spec, unmutated: Ask) -> Iterator[Trial]:
    """Each judged check, under the profile that states its rule."""
    for profile in spec.profiles.values():
        for check in select_checks(spec, profile):
            if check.rule.profiles[0] != profile.name or check.rule_id in profile.open_rules:
                continue
            # These take a million draws each. Without them the gate is quicker, and no less strict.
            if check.is_grid and (OPERATIONS[check.ops[0]].is_random or "millions" in check.id):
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
