"""Check one faulty implementation, diagnose it, and grade the diagnosis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from tools.diagnosis_score.planted import SPEC, Planted
from tools.diagnosis_score.truth import Truth

from dtype_conformance.finding.grouping import Cause
from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.planning.shapes import LARGE_SHAPES
from dtype_conformance.session import Session
from dtype_conformance.targets import protocol
from dtype_conformance.targets.implementation import Implementation
from dtype_mutations.diagnosis import diagnose_with
from dtype_mutations.runner import MutantHost
from dtype_mutations.worker import mutant_adapter
from dtype_spec.calls import Answer, Call, Values
from dtype_spec.operations import OPERATIONS

Grade = Literal["named rightly", "named in part", "left unnamed", "named wrongly"]


class Trial(NamedTuple):
    grade: Grade
    causes: list[Cause]


class ThirdParty(Implementation):
    """A faulty reference in this process, which declines what it was not given to support."""

    def __init__(self, planted: Planted) -> None:
        super().__init__(planted.name)
        self._planted = planted
        self._adapter = mutant_adapter(planted.sources)

    def load(self) -> protocol.Greeting:
        return protocol.read_greeting(self._adapter.greeting())

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        for call in calls:
            answer = (
                self._adapter.answer(call) if self.supports(*call) else Answer("unsupported", {})
            )
            if self._planted.change and answer.result:
                answer = answer._replace(result=self._planted.change(answer.result))
            yield answer

    def supports(self, op: str, args: Values) -> bool:
        has_dtypes = self._planted.dtypes.issuperset(OPERATIONS[op].dtypes(args))
        return op in self._planted.ops and has_dtypes

    def checks(self) -> list[Check]:
        """The checks that it supports. Leaving out the others, and layers, only saves time."""
        points = {
            id_: point
            for id_, point in SPEC.grid_points.items()
            if self.supports(point.grid.op, point.args) and point.shape not in LARGE_SHAPES
        }
        checks = select_checks(
            replace(SPEC, grid_points=points), SPEC.profiles[self._planted.profile]
        )
        return [c for c in checks if c.is_grid or all(self.supports(*s.call) for s in c.steps())]


def run_trial(planted: Planted, host: MutantHost) -> Trial | None:
    """None if the implementation passes every check that it supports."""
    implementation = ThirdParty(planted)
    session, checks = Session(implementation, SPEC, planted.profile), implementation.checks()
    causes = diagnose_with(host, session, [session.run(check) for check in checks])
    if not causes:
        return None
    return Trial(_grade(planted, causes, Truth(planted, session, checks)), causes)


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
