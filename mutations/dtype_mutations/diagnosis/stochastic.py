"""Name the fault of a stochastic cast. Its answers vary, so no mutant's can be set beside them."""

from collections import defaultdict
from functools import cache, partial

import numpy as np

from dtype_conformance.areas.stochastic import conditions
from dtype_conformance.areas.stochastic.inputs import in_step, near_one
from dtype_conformance.judging.expectation import Observation
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.reports.findings import Cause
from dtype_conformance.session import Session
from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.diagnosis.stochastic_names import NOT_RANDOM, SAME_NOISE, names_of
from dtype_spec.calls import Call
from dtype_spec.operations import AREA_OF

# One draw for each call gives the same answer in all of these once in 2**31 times.
_CALLS = 32


def is_stochastic_failure(outcome: Outcome) -> bool:
    """A crash or an exception is diagnosed as that of any other operation is."""
    if outcome.result.verdict != "failed" or AREA_OF[outcome.result.op] != "stochastic":
        return False
    wrong = [seen for seen in outcome.observations if seen.wrong.any()]
    return all(s.answer.status == "result" and s.step.refusal != "required" for s in wrong)


def stochastic_causes(session: Session, outcomes: list[Outcome]) -> list[Cause]:
    varies = cache(partial(_varies_between_calls, session))
    named = []
    for check, _, observations in outcomes:
        for seen in (seen for seen in observations if seen.wrong.any()):
            heading = _heading(seen)
            name, *others = names_of(heading, seen.step.call.args, seen.answer.result)
            if name == NOT_RANDOM and varies(*check.dtypes):
                name = SAME_NOISE
            named.append((check.id, seen, heading, name, others))

    # A failure that another fault would cause too is told with that fault, if it was seen.
    seen_names = {name for *_, name, _ in named}
    groups: dict[str, dict[str, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    is_far: dict[str, bool] = defaultdict(bool)
    for check_id, seen, heading, own_name, others in named:
        name = next((other for other in others if other in seen_names), own_name)
        groups[name][check_id].append(seen)
        is_far[name] |= heading in (conditions.STRAY, conditions.WRONG_LENGTH)
    return [_cause(name, dict(failures), is_far[name]) for name, failures in groups.items()]


def _cause(name: str, failures: dict[str, list[Observation]], is_far: bool) -> Cause:
    cause = Cause(None, name, failures, steps=None if is_far else 1)
    if mutant := load_catalogue().get(name):
        return cause._replace(
            fault=name, title=mutant.fault, fix=mutant.fix, public_bug=mutant.models
        )
    return cause


def _heading(seen: Observation) -> str:
    always = partial(conditions.first_breach, (conditions.stray,))
    breach = (seen.expectation.condition or always)(seen.step.call.args, seen.answer.result)
    return (breach or "").partition(":")[0]


def _varies_between_calls(session: Session, source: str, target: str) -> bool:
    """Whether some call rounds a halfway input one way throughout, and another the other way."""
    halfway = in_step(source, target, near_one(target), [0.5])
    args = {"source": source, "target": target, "min_random_bits": 1}
    results = []
    for length in range(64, 64 + _CALLS):  # noise may be seeded with the length
        call = Call("stochastic_cast", args | {"codes": np.repeat(halfway, length)})
        answer = session.asker.probe(call)
        if answer.status == "result":
            results.append(tuple(np.unique(answer.result["codes"])))
    return all(len(result) == 1 for result in results) and len(set(results)) > 1
