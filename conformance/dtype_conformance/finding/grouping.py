"""Failures, grouped by their cause."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from dtype_conformance.expectation import Observation
from dtype_conformance.judging.verdicts import Outcome
from dtype_spec.calls import Answer, Step


class Cause(NamedTuple):
    """What a diagnosis takes to be one fault."""

    fault: str | None  # the id of the known fault
    title: str  # reads after "it"
    # By check, with `wrong` narrowed to the inputs that this cause accounts for.
    observations: dict[str, list[Observation]]
    description: str = ""
    fix: str = ""
    public_bug: str = ""
    # What the named fault answers. The finding's example must be an input that it gives.
    answer: Callable[[Step], Answer] | None = None


def with_the_rest_by_rule(causes: list[Cause], outcomes: list[Outcome]) -> list[Cause]:
    """A cause for every failure. Those that have none yet are grouped by their rule."""
    explained = {check for cause in causes for check in cause.observations}
    by_rule: dict[str, dict[str, list[Observation]]] = defaultdict(dict)
    for check, result, seen in outcomes:
        if result.is_failure and check.id not in explained:
            by_rule[check.rule_id][check.id] = [one for one in seen if one.wrong.any()]
    return causes + [Cause(None, f"breaks the rule {rule}", seen) for rule, seen in by_rule.items()]
