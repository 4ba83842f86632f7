"""From the failures of a run to its findings, one for each fault."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from dtype_conformance.judging.examples import example
from dtype_conformance.judging.expectation import Observation
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.reports.report import Finding, worst_first

if TYPE_CHECKING:
    from dtype_conformance.session import Session


class Cause(NamedTuple):
    """What a diagnosis takes to be one fault."""

    fault: str | None  # the id of the known fault
    title: str  # reads after "it"
    # By check, with `wrong` narrowed to the inputs that this cause accounts for.
    observations: dict[str, list[Observation]]
    description: str = ""
    fix: str = ""
    public_bug: str = ""


Diagnose = Callable[["Session", list[Outcome]], list[Cause]]


def causes_of(
    session: "Session", outcomes: list[Outcome], diagnose: Diagnose | None
) -> list[Cause]:
    """A cause for every failure. Whatever goes wrong in the diagnosis, the verdict stands."""
    failures = [outcome for outcome in outcomes if outcome.result.is_failure]
    causes = []
    try:
        causes = diagnose(session, outcomes) if diagnose and failures else []
    except Exception as error:
        session.implementation.notes["diagnosis"] = f"the failures were not diagnosed: {error!r}"
    explained = {check for cause in causes for check in cause.observations}
    by_rule: dict[str, dict[str, list[Observation]]] = defaultdict(dict)
    for check, _, seen in failures:
        if check.id not in explained:
            by_rule[check.rule_id][check.id] = [one for one in seen if one.wrong.any()]
    return causes + [Cause(None, f"breaks the rule {rule}", seen) for rule, seen in by_rule.items()]


def findings_of(session: "Session", outcomes: list[Outcome], causes: list[Cause]) -> list[Finding]:
    by_id = {outcome.check.id: outcome for outcome in outcomes}
    return worst_first(_finding(cause, by_id) for cause in causes)


def _finding(cause: Cause, outcomes: dict[str, Outcome]) -> Finding:
    examples = {
        check: example(seen[0], outcomes[check].result.judged)
        for check, seen in cause.observations.items()
    }
    checks = sorted(examples, key=lambda check: examples[check].size)
    first = outcomes[checks[0]].result
    crashed = any(o.answer.is_fatal for seen in cause.observations.values() for o in seen)
    return Finding(
        fault=cause.fault,
        title=f"It {cause.title}",
        severity="crash" if crashed else "wrong",
        checks=checks,
        rule=first.rule,
        subject=first.subject,
        example=examples[first.id],
        description=cause.description,
        fix=cause.fix,
        public_bug=cause.public_bug,
    )
