"""From the failures of a run to its findings, one for each fault."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from dtype_conformance import areas
from dtype_conformance.judging.examples import example
from dtype_conformance.judging.expectation import Observation
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.reports.report import Finding, Severity, worst_first
from dtype_conformance.targets.worker import STRAY_ACCESSES
from dtype_spec.operations import AREA_OF, OPERATIONS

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
    steps: int | None = None  # its largest error, if no one right answer is there to measure from


Diagnose = Callable[["Session", list[Outcome]], list[Cause]]


def causes_of(
    session: "Session", outcomes: list[Outcome], diagnose: Diagnose | None
) -> list[Cause]:
    """A cause for every failure. Whatever goes wrong in the diagnosis, the verdict stands."""
    failures = [outcome for outcome in outcomes if outcome.result.is_failure]
    causes = []
    with _never_costing_the_verdict(session, "the failures were not diagnosed"):
        causes = diagnose(session, outcomes) if diagnose and failures else []
    explained = {check for cause in causes for check in cause.observations}
    by_rule: dict[str, dict[str, list[Observation]]] = defaultdict(dict)
    for check, _, seen in failures:
        if check.id not in explained:
            by_rule[check.rule_id][check.id] = [one for one in seen if one.wrong.any()]
    return causes + [Cause(None, f"breaks the rule {rule}", seen) for rule, seen in by_rule.items()]


def findings_of(session: "Session", outcomes: list[Outcome], causes: list[Cause]) -> list[Finding]:
    by_id = {outcome.check.id: outcome for outcome in outcomes}
    return worst_first(_finding(session, cause, by_id) for cause in causes)


def _finding(session: "Session", cause: Cause, outcomes: dict[str, Outcome]) -> Finding:
    failures = [seen for observations in cause.observations.values() for seen in observations]
    steps = cause.steps or max(map(_steps_off, failures))
    severity: Severity = "rounding" if steps <= 1 else "wrong"
    if any(map(_is_crash, failures)):
        severity = "crash"
    shown = {check: max(seen, key=_is_crash) for check, seen in cause.observations.items()}
    examples = {
        check: example(seen, outcomes[check].result.judged) for check, seen in shown.items()
    }

    def precedence(check: str) -> tuple[bool, bool, int]:
        is_known = outcomes[check].result.known is not None
        return is_known, not _is_crash(shown[check]), examples[check].size

    checks = sorted(examples, key=precedence)
    results = [outcomes[check].result for check in checks]
    finding = Finding(
        fault=cause.fault,
        title=f"It {cause.title}",
        severity=severity,
        checks=checks,
        rule=results[0].rule,
        subject=results[0].subject,
        example=examples[checks[0]],
        dtypes=list(dict.fromkeys(dtype for result in results for dtype in result.dtypes)),
        wrong=sum(int(seen.wrong.sum()) for seen in failures),
        inputs=sum(result.inputs for result in results),
        steps=int(steps) if math.isfinite(steps) else None,
        description=cause.description,
        fix=cause.fix,
        public_bug=cause.public_bug,
    )
    with _never_costing_the_verdict(session, "a reproduction was not written"):
        _reproduce(session, finding, outcomes[checks[0]], shown[checks[0]])
    return finding


def _reproduce(session: "Session", finding: Finding, outcome: Outcome, seen: Observation) -> None:
    # A run without failures need not wait for these imports.
    from dtype_conformance.reproduction import reproduction
    from dtype_conformance.reproduction.shrinking import shrunk

    if small := shrunk(session, outcome.check, seen):
        # The example of an elementwise call is one element already.
        if small.answer.status != "result" or not OPERATIONS[small.step.call.op].elementwise:
            finding.example = example(small, outcome.result.judged)
        finding.language, finding.reproduction = reproduction(session, small, outcome.result.judged)


def _is_crash(seen: Observation) -> bool:
    is_stray = seen.answer.status == "error" and seen.answer.message.startswith(STRAY_ACCESSES)
    return seen.answer.is_fatal or is_stray


def _steps_off(seen: Observation) -> float:
    """The largest error, which is infinite unless the area can measure it."""
    distance = areas.part(AREA_OF[seen.step.call.op], "distance")
    if not (distance and seen.answer.status == "result" and seen.expectation.result):
        return math.inf
    steps = distance.steps_off(seen)
    return math.inf if steps is None else float(steps.max())


@contextmanager
def _never_costing_the_verdict(session: "Session", loss: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        session.implementation.notes[loss] = f"{loss}: {error!r}"
