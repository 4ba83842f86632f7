"""Name the fault behind a failure, from the implementation's answers alone."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable

from dtype_conformance.checks import Check
from dtype_conformance.observations import observe
from dtype_conformance.report import Diagnosis
from dtype_conformance.runner import Outcome
from dtype_mutations.diagnosis.evidence import Evidence, Exhibit, gather
from dtype_mutations.diagnosis.matching import find_matches
from dtype_mutations.diagnosis.wording import matched_text, out_of_time_text, unmatched_text
from dtype_spec.calls import Answer, Call
from dtype_spec.loader import load_spec
from dtype_spec.model import Spec, Step
from dtype_spec.schema import Rule


def diagnose(
    spec: Spec, outcomes: Iterable[Outcome], seconds: float, known: Collection[str] = ()
) -> list[Diagnosis]:
    """A diagnosis for the failures that are not `known`, within about this time."""
    failing = [e for e in gather(outcomes) if set(e.failed_checks) - set(known)]
    matches = find_matches(spec, failing, time.monotonic() + seconds)
    alike, unmatched = defaultdict(list), []
    for evidence in failing:
        if matches.get(evidence):
            alike[evidence.op, tuple(matches[evidence])].append(evidence)
        else:
            text = (unmatched_text if evidence in matches else out_of_time_text)(evidence)
            unmatched.append(Diagnosis(text, evidence.failed_checks))
    return [
        Diagnosis(matched_text(suspects, group), [id_ for e in group for id_ in e.failed_checks])
        for (_, suspects), group in alike.items()
    ] + unmatched


def explain_answers(call: Call, answer: Answer) -> str:
    """The diagnosis of one cast's answers, of which some are wrong. `call` has every option set."""
    step, dtypes = Step(call), (call.args["source"], call.args["target"])
    check = Check("", "", Rule("any", "any"), (call.op,), dtypes, lambda: [step])
    evidence = Evidence(call.op, dtypes, [Exhibit(check, observe(check, step, answer))])
    suspects = find_matches(load_spec(), [evidence], deadline=0)[evidence]
    return matched_text(suspects, [evidence]) if suspects else unmatched_text(evidence)
