"""From the failures of a run to its findings, one for each fault."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.finding import Finding, Severity, worst_first
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.finding.reach import dtypes_affected, is_extreme
from dtype_conformance.finding.reproduction import Reproduction
from dtype_conformance.finding.shrinking import Rerun, shrunk
from dtype_conformance.judging.examples import example
from dtype_conformance.judging.result import WrongMap
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.worker import STRAY_ACCESSES
from dtype_spec.calls import Step
from dtype_spec.operations import OPERATIONS

# An example in these is the hardest to dispute, as IEEE 754 covers them.
_IEEE_FLOATS = frozenset({"float16", "float32", "float64"})
# For a failure, and whether its rule is judged: lines that show it without dtypeproof.
Reproduce = Callable[[Observation, bool], Reproduction]


def findings_of(
    outcomes: list[Outcome], causes: list[Cause], rerun: Rerun, reproduce: Reproduce
) -> list[Finding]:
    by_id = {outcome.check.id: outcome for outcome in outcomes}
    return worst_first(_finding(cause, by_id, rerun, reproduce) for cause in causes)


def _finding(
    cause: Cause, outcomes: dict[str, Outcome], rerun: Rerun, reproduce: Reproduce
) -> Finding:
    failures = [seen for observations in cause.observations.values() for seen in observations]
    steps = max(map(steps_off, failures))
    severity: Severity = "rounding" if steps <= 1 else "wrong"
    if any(map(_is_crash, failures)):
        severity = "crash"
    shown = {check: max(seen, key=_is_crash) for check, seen in cause.observations.items()}
    examples = {
        check: example(seen, outcomes[check].result.judged) for check, seen in shown.items()
    }

    def precedence(check: str) -> tuple[bool, bool, int, bool]:
        result = outcomes[check].result
        is_known = result.known is not None
        is_ieee = _IEEE_FLOATS.issuperset(result.dtypes)
        return is_known, not _is_crash(shown[check]), examples[check].size, not is_ieee

    checks = sorted(examples, key=precedence)
    for check_id in checks if cause.answer else ():
        given = (_as_named(cause, seen) for seen in cause.observations[check_id])
        if first := next(filter(None, given), None):
            shown[check_id] = first
            examples[check_id] = example(first, outcomes[check_id].result.judged)
            checks.sort(key=lambda other: other != check_id)
            break
    results = [outcomes[check].result for check in checks]
    finding = Finding(
        fault=cause.fault,
        title=f"It {cause.title}{dtypes_affected(cause, outcomes)}",
        severity=severity,
        checks=checks,
        rule=results[0].rule,
        subject=results[0].subject,
        example=examples[checks[0]],
        dtypes=list(dict.fromkeys(dtype for result in results for dtype in result.dtypes)),
        wrong=sum(_wrong_count(outcomes[c], seen) for c, seen in cause.observations.items()),
        inputs=sum(result.inputs for result in results),
        steps=int(steps) if math.isfinite(steps) else None,
        needs_extremes=all(map(is_extreme, failures)),
        description=cause.description,
        fix=cause.fix,
        public_bug=cause.public_bug,
    )
    check, result, _ = outcomes[checks[0]]

    def rerun_as_named(check: Check, step: Step) -> Observation | None:
        again = rerun(check, step)
        return _as_named(cause, again) if again else None

    if small := shrunk(check, shown[check.id], rerun_as_named):
        # The example of an elementwise call is one element already.
        if small.answer.status != "result" or not OPERATIONS[small.step.call.op].elementwise:
            finding.example = example(small, result.judged)
        finding.language, finding.reproduction = reproduce(small, result.judged)
    maps = [own.example.map for own in results if own.example and own.example.map]
    finding.example = replace(finding.example, map=max(maps, key=_telling, default=None))
    return finding


def _as_named(cause: Cause, seen: Observation) -> Observation | None:
    """With only those inputs marked as wrong that the named fault gets wrong in the same way."""
    if cause.answer is None:
        return seen
    same = seen.wrong & ~seen.expectation.differences(seen.answer, cause.answer(seen.step))
    return seen._replace(wrong=same) if same.any() else None


def _telling(wrong: WrongMap) -> tuple[bool, int]:
    """A pattern shows best where some cells are right, and each cell has few elements."""
    return any("." in row for row in wrong.rows), -abs(math.prod(wrong.shape) - 2**16)


def _wrong_count(outcome: Outcome, failures: list[Observation]) -> int:
    """Of a check in a shape, only a part that was cut down is kept."""
    if outcome.check.shape:
        return outcome.result.wrong
    return sum(int(seen.wrong.sum()) for seen in failures)


def _is_crash(seen: Observation) -> bool:
    is_stray = seen.answer.status == "error" and seen.answer.message.startswith(STRAY_ACCESSES)
    return seen.answer.is_fatal or is_stray


def steps_off(seen: Observation) -> float:
    """The largest error, which is infinite unless the area can measure it."""
    if breach := seen.expectation.breach(seen.answer):
        return breach.steps
    if seen.answer.status != "result" or not seen.expectation.result:
        return math.inf
    steps = area_of(seen.step.call.op).steps_off(seen)
    return math.inf if steps is None else float(steps.max())
