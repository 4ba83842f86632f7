"""From the failures of a run to its findings, one for each fault."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.finding import Finding, Severity, worst_first
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.finding.reach import dtypes_affected, is_extreme
from dtype_conformance.finding.reproduction.trials import Failure, Shown
from dtype_conformance.finding.shrinking import Rerun, shrunk
from dtype_conformance.judging.examples import example
from dtype_conformance.judging.result import Result, WrongMap
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.pieces import cut
from dtype_conformance.targets.worker import STRAY_ACCESSES
from dtype_spec.calls import Call, Step
from dtype_spec.operations import OPERATIONS

# An example in these is the hardest to dispute, as IEEE 754 covers them.
_IEEE_FLOATS = frozenset({"float16", "float32", "float64"})
# Lines that show a failure without dtypeproof, if any do.
Reproduce = Callable[[Failure], Shown]


def findings_of(
    outcomes: list[Outcome], causes: list[Cause], rerun: Rerun, reproduce: Reproduce
) -> list[Finding]:
    by_id = {outcome.check.id: outcome for outcome in outcomes}
    # All are shrunk before any is reproduced, so that one fresh process can serve several.
    found = [_finding(cause, by_id, rerun) for cause in causes]
    found.sort(key=lambda pair: pair[1].seen.answer.is_fatal)  # as a crash ends that process
    for finding, failure in found:
        small, lines, note = reproduce(failure)
        finding.language, finding.reproduction = lines
        # The example of an elementwise call is one element already.
        if small and (
            small.answer.status != "result" or not OPERATIONS[small.step.call.op].elementwise
        ):
            finding.example = example(small, failure.is_judged)
        finding.example.note = "; ".join(filter(None, [finding.example.note, note]))
        finding.example.map = _best_map(by_id[check].result for check in finding.checks)
    return worst_first(finding for finding, _ in found)


def _finding(cause: Cause, outcomes: dict[str, Outcome], rerun: Rerun) -> tuple[Finding, Failure]:
    """The finding, and the failure that is its example."""
    failures = [seen for observations in cause.observations.values() for seen in observations]
    steps = max(map(steps_off, failures))
    severity: Severity = "rounding" if steps <= 1 else "wrong"
    if any(map(_is_crash, failures)):
        severity = "crash"
    shown = {check: max(seen, key=_is_crash) for check, seen in cause.observations.items()}
    examples = {
        check: example(seen, outcomes[check].result.judged) for check, seen in shown.items()
    }

    def precedence(check: str) -> tuple[bool, bool, bool, int, bool]:
        result = outcomes[check].result
        is_known = result.known is not None
        is_ieee = _IEEE_FLOATS.issuperset(result.dtypes)
        is_shaped = bool(outcomes[check].check.shape)
        return is_known, not _is_crash(shown[check]), is_shaped, examples[check].size, not is_ieee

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
    check, result, observations = outcomes[checks[0]]
    seen = shown[check.id]

    def rerun_as_named(check: Check, step: Step) -> Observation | None:
        again = rerun(check, step)
        return _as_named(cause, again) if again else None

    small = shrunk(check, seen, rerun_as_named)
    return finding, Failure(check, result.judged, seen, small, _call_before(seen, observations))


def _call_before(seen: Observation, observations: list[Observation]) -> Call | None:
    for earlier, later in pairwise(observations):
        if later.step is seen.step:
            return cut(earlier.step)[-1]
    return None


def _as_named(cause: Cause, seen: Observation) -> Observation | None:
    """With only those inputs marked as wrong that the named fault gets wrong in the same way."""
    if cause.answer is None:
        return seen
    same = seen.wrong & ~seen.expectation.differences(seen.answer, cause.answer(seen.step))
    return seen._replace(wrong=same) if same.any() else None


def _best_map(results: Iterable[Result]) -> WrongMap | None:
    """A pattern shows best where some cells are right, and each cell has few elements."""

    def rank(drawn: WrongMap) -> tuple[bool, int]:
        return any("." in row for row in drawn.rows), -abs(math.prod(drawn.shape) - 2**16)

    maps = [result.example.map for result in results if result.example and result.example.map]
    return max(maps, key=rank, default=None)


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
