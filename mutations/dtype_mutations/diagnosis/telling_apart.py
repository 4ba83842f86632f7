"""Choose among faults that all fit, by asking the implementation about other inputs."""

from itertools import islice

from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.faults import Candidate
from dtype_mutations.diagnosis.matching import Matcher
from dtype_mutations.diagnosis.record import Record

# How many other signatures are sampled at once, where the failed ones leave a doubt.
FIRST_SAMPLES = 12
# Faults that still answer alike after a sample of this many are taken to be the same fault.
_MAX_SAMPLES = 128


def tell_apart(
    fitting: list[Candidate], failed: Record, evidence: Evidence, matcher: Matcher
) -> Candidate:
    """The one that fits best, on questions that are the same whichever checks were run."""
    op = failed.signature.op

    def score(candidate: Candidate, records: list[Record]) -> tuple[int, ...]:
        """A fault may show in only some dtypes, so what it explains of the rule counts most."""
        matches = {record: matcher.match(candidate, record) for record in records}
        explained = [r for r, m in matches.items() if m.explains.any() and not m.is_contradicted]
        of_the_rule = sum(record.check.rule_id == failed.check.rule_id for record in explained)
        contradictions = sum(match.is_contradicted for match in matches.values())
        exact = sum(match.is_exact for match in matches.values())
        return of_the_rule, contradictions == 0, len(explained), exact, -contradictions

    def best(records: list[Record]) -> list[Candidate]:
        scores = {candidate: score(candidate, records) for candidate in fitting}
        return [candidate for candidate in fitting if scores[candidate] == max(scores.values())]

    samples = islice(evidence.samples(op), _MAX_SAMPLES)
    if len(fitting) > 1:
        fitting = best(evidence.records(failed.signature))
    if len(fitting) > 1:
        first = [record for records in islice(samples, FIRST_SAMPLES) for record in records]
        fitting = best([*evidence.cases(op), *first])
    while len(fitting) > 1 and (records := next(samples, None)):
        fitting = best(records)
    # No question tells these apart. Prefer one whose words were written for this operation.
    return max(fitting, key=lambda candidate: op in candidate[-1].ops)
