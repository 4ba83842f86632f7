"""A session on a planted fault, in this process, which is far quicker than a child."""

from functools import cache

from tools.diagnosis_score.planted import SPEC, Planted

from dtype_conformance.planning.checks import Check, select_checks
from dtype_conformance.planning.patterns import Patterns, matches
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_mutations.worker import patched_reference


class PlantedSession(Session):
    """Like a real library, it has only some operations and dtypes."""

    def __init__(self, planted: Planted) -> None:
        super().__init__(InProcess(patched_reference(planted.sources)), SPEC, planted.profile)
        self._supported = [
            check
            for check in _all_checks(planted.profile)
            if planted.ops.issuperset(check.ops) and planted.dtypes.issuperset(check.dtypes)
        ]

    def checks(self, patterns: Patterns = None) -> list[Check]:
        return [check for check in self._supported if matches(patterns, check.id, check.rule_id)]


@cache
def _all_checks(profile: str) -> list[Check]:
    return select_checks(SPEC, SPEC.profiles[profile])
