"""Check one faulty implementation, diagnose it, and grade the diagnosis."""

from typing import Literal, NamedTuple

from tools.diagnosis_score.planted import Planted
from tools.diagnosis_score.session import PlantedSession
from tools.diagnosis_score.truth import Truth

from dtype_conformance.reports.findings import Cause
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_mutations.diagnosis import diagnose_with
from dtype_mutations.runner import MutantHost
from dtype_mutations.worker import patched_reference

Grade = Literal["named rightly", "named in part", "left unnamed", "named wrongly"]


class Trial(NamedTuple):
    grade: Grade
    causes: list[Cause]


def run_trial(planted: Planted, host: MutantHost) -> Trial | None:
    """None if the implementation passes every check that it supports."""
    adapter, session = Adapter(patched_reference(planted.sources)), PlantedSession(planted)
    causes = diagnose_with(host, session, [session.run(check) for check in session.checks()])
    if not causes:
        return None
    return Trial(_grade(planted, causes, Truth(planted, adapter, session)), causes)


def _grade(planted: Planted, causes: list[Cause], truth: Truth) -> Grade:
    named = [cause for cause in causes if cause.fault]
    if not named:
        return "left unnamed"
    if planted.faults:
        found = [truth.faults_named(cause) for cause in named]
        is_true = all(found)
        is_whole = set().union(*found) == set(planted.faults) and len(causes) <= len(planted.faults)
    else:
        is_true = all(map(truth.is_true, named))
        is_whole = len(causes) == 1
    if not is_true:
        return "named wrongly"
    return "named rightly" if is_whole else "named in part"
