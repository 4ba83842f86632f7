"""Name the fault behind answers that vary, so that no mutant's can be set beside them."""

from collections import defaultdict

from dtype_conformance.area import Ask, area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.verdicts import Outcome
from dtype_mutations.catalogue import load_catalogue
from dtype_spec.operations import AREA_OF, OPERATIONS

_RANDOM_AREAS = {AREA_OF[name] for name, operation in OPERATIONS.items() if operation.is_random}


def is_random_failure(outcome: Outcome) -> bool:
    """A crash or an exception is diagnosed as that of any other operation is."""
    if outcome.result.verdict != "failed" or AREA_OF[outcome.result.op] not in _RANDOM_AREAS:
        return False
    wrong = [seen for seen in outcome.observations if seen.wrong.any()]
    return all(s.answer.status == "result" and s.step.refusal != "required" for s in wrong)


def random_causes(outcomes: list[Outcome], ask: Ask) -> list[Cause]:
    named = [
        (check.id, seen, area_of(seen.step.call.op).name_random(seen, ask))
        for check, _, observations in outcomes
        for seen in observations
        if seen.wrong.any()
    ]
    # A failure that another fault would cause too is told with that fault, if it was seen.
    shown = {names[0] for *_, names in named}
    groups: dict[str, dict[str, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    for check_id, seen, (own, *others) in named:
        name = next((other for other in others if other in shown), own)
        groups[name][check_id].append(seen)
    catalogue = load_catalogue() if groups else {}
    causes = []
    for name, failures in groups.items():
        if mutant := catalogue.get(name):
            causes.append(Cause(name, mutant.fault, dict(failures), "", mutant.fix, mutant.models))
        else:
            causes.append(Cause(None, name, dict(failures)))
    return causes
