"""Group the failures of a run by cause, and name each cause that the evidence singles out."""

from collections import defaultdict
from collections.abc import Iterable

from dtype_conformance.expectation import Observation
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.session import Session
from dtype_mutations.diagnosis.description import describe
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.faults import Candidate, Fault, known_faults
from dtype_mutations.diagnosis.grouping import group_unexplained
from dtype_mutations.diagnosis.kernels import name_kernel_faults
from dtype_mutations.diagnosis.matching import Matcher
from dtype_mutations.diagnosis.random_answers import is_random_failure, random_causes
from dtype_mutations.diagnosis.record import Inputs, Record
from dtype_mutations.diagnosis.search import Search
from dtype_mutations.runner import MutantHost
from dtype_reference.dtypes import Array


def diagnose(session: Session, outcomes: Iterable[Outcome]) -> list[Cause]:
    """The causes of the failures. Each failed or crashed check is in at least one."""
    with MutantHost() as host:
        return diagnose_with(host, session, outcomes)


def diagnose_with(host: MutantHost, session: Session, outcomes: Iterable[Outcome]) -> list[Cause]:
    """As `diagnose`, with a `MutantHost` that several diagnoses can share."""
    outcomes = list(outcomes)
    at_random = list(filter(is_random_failure, outcomes))
    others = [outcome for outcome in outcomes if not is_random_failure(outcome)]
    evidence = Evidence(session, others)
    causes, unexplained = _matched_with_mutants(host, evidence, session)
    unexplained |= {record: record.wrong for record in evidence.too_large}
    for fault, inputs in name_kernel_faults(unexplained, session).items():
        causes.append(Cause(fault.id, fault.title, _narrowed(inputs), fix=fault.fix))
        unexplained = {record: own for record, own in unexplained.items() if record not in inputs}
    for group in group_unexplained(unexplained):
        title, description = describe(group, evidence)
        causes.append(Cause(None, title, _narrowed(group), description))
    return causes + random_causes(at_random, session.asker.probe)


def _matched_with_mutants(
    host: MutantHost, evidence: Evidence, session: Session
) -> tuple[list[Cause], Inputs]:
    """The causes that are listed mutants, and the wrong inputs that none of those accounts for."""
    if not evidence.reported:
        return [], {}
    matcher = Matcher(host)
    accounts = Search(evidence, matcher, known_faults(session.spec)).run()
    faults: dict[str, Fault] = {}
    named: dict[str, Inputs] = defaultdict(dict)
    unexplained = {}
    for record in evidence.reported:
        account = accounts[record.signature]
        if record in account.unexplained:
            unexplained[record] = account.unexplained[record]
        for candidate, explained in account.explained.items():
            if record in explained:
                for fault, inputs in _by_fault(candidate, record, explained[record], matcher):
                    faults[fault.id] = fault
                    named[fault.id][record] = inputs | named[fault.id].get(record, False)
    causes = [
        Cause(fault.id, fault.title, _narrowed(named[fault.id]), "", fault.fix, fault.public_bug)
        for fault in faults.values()
    ]
    return causes, unexplained


def _by_fault(
    candidate: Candidate, record: Record, inputs: Array, matcher: Matcher
) -> list[tuple[Fault, Array]]:
    """Of a pair, an input goes to the fault that explains it alone, or else to both."""
    if len(candidate) == 1:
        return [(candidate[0], inputs)]
    first, second = (matcher.match((fault,), record).explains for fault in candidate)
    shares = inputs & (first | ~second), inputs & ~first
    return [(fault, own) for fault, own in zip(candidate, shares, strict=True) if own.any()]


def _narrowed(inputs: Inputs) -> dict[str, list[Observation]]:
    return {record.check.id: record.narrowed(own) for record, own in inputs.items()}
