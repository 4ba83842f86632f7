"""The spec's judged checks with their right answers fixed, so that a mutant can be put to them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.targets.pieces import ask_steps
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

_POINTS_OF_A_GRID = 16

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


def worst_effect(attempts: Iterable[Callable[[], Effect]]) -> Effect:
    """It makes no more attempts once it has met a wrong answer.

    A mutant's answer can be so malformed that the judge breaks on it. That is no kill, but nor may
    it hide a kill by a later case, as the order of the cases depends on their timing.
    """
    worst: Effect = None
    broken: Exception | None = None
    for attempt in attempts:
        try:
            effect = attempt()
        except Exception as error:
            broken = error
            continue
        if effect == "wrong answer":
            return effect
        worst = worst or effect
    if broken and not worst:
        raise broken
    return worst


def with_fewer_grid_points(spec: Spec) -> Spec:
    """A case must kill, so grids serve only to refute an equivalent. A sample of each will do."""
    by_grid = defaultdict(list)
    for point_id, point in spec.grid_points.items():
        if point.shape:
            continue
        if not (OPERATIONS[point.grid.op].is_random or "millions" in point_id):
            by_grid[point.grid_id].append(point_id)
    kept = [id_ for ids in by_grid.values() for id_ in ids[:: len(ids) // _POINTS_OF_A_GRID + 1]]
    return replace(spec, grid_points={id_: spec.grid_points[id_] for id_ in kept})


def trials(spec: Spec, unmutated: Ask) -> Iterator[Trial]:
    """Each judged check, under the profile that states its rule."""
    for profile in spec.profiles.values():
        for check in select_checks(spec, profile.asking_for(profile.unasked_dtypes)):
            if check.rule.profiles[0] != profile.name or check.rule_id in profile.open_rules:
                continue
            steps = [profile.as_usual(step) for step in check.steps()]
            answered = ask_steps(unmutated, steps)
            yield Trial(check, [_with_answer(step, answer) for step, answer in answered])


def _with_answer(step: Step, answer: Answer) -> Step:
    step = step._replace(pool=None)  # it is only a short cut to the answer, and cannot be pickled
    if step.expect is not None:
        return step
    if answer.status == "refused":
        return step._replace(refusal="required")
    return step._replace(expect=answer.result)
