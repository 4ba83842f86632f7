"""Group the failures of a run by cause, and name each cause that the evidence singles out.

Failures are set beside the listed mutants (`search.py`), then beside the right answers for other
dtypes and layouts (`siblings.py`), and then beside the kernel faults (`kernels.py`). What is left
is grouped by its symptoms, and described.
"""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from dtype_conformance.expectation import Observation
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.session import Session
from dtype_mutations.diagnosis.description import described
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.faults import Candidate, Fault, known_faults
from dtype_mutations.diagnosis.grouping import group_unexplained
from dtype_mutations.diagnosis.kernels import name_kernel_faults
from dtype_mutations.diagnosis.matching import Matcher
from dtype_mutations.diagnosis.random_answers import is_random_failure, random_causes
from dtype_mutations.diagnosis.record import Inputs, Record
from dtype_mutations.diagnosis.search import Search
from dtype_mutations.diagnosis.siblings import Sibling, name_siblings
from dtype_mutations.runner import MutantHost
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Step

# Each fault, with the candidate that it was found in and the inputs that it accounts for.
_Named = dict[Fault, tuple[Candidate, Inputs]]


def diagnose(session: Session, outcomes: Iterable[Outcome]) -> list[Cause]:
    """The causes of the failures. Each failed or crashed check is in at least one."""
    return diagnose_with(session.until_findings.enter_context(MutantHost()), session, outcomes)


def diagnose_with(host: MutantHost, session: Session, outcomes: Iterable[Outcome]) -> list[Cause]:
    """As `diagnose`, with a `MutantHost` that several diagnoses can share."""
    outcomes = list(outcomes)
    at_random = list(filter(is_random_failure, outcomes))
    others = [outcome for outcome in outcomes if not is_random_failure(outcome)]
    evidence, matcher = Evidence(session, others), Matcher(host)
    named, unexplained = _matched_with_mutants(evidence, matcher, session)
    for record in evidence.too_large:
        _share_of(record, named, matcher, unexplained)[record] = record.wrong

    causes = []
    for sibling, records in name_siblings(_tangled(named, unexplained), evidence, session):
        inputs = {record: record.wrong for record in records}
        answer = partial(_answer_of_sibling, sibling)
        causes.append(Cause(None, sibling.title, _narrowed(inputs), fix=sibling.fix, answer=answer))
        for taken in unexplained, *(own for _, own in named.values()):
            _remove(inputs, taken)
    for fault, (candidate, inputs) in named.items():
        if inputs:
            answer = partial(matcher.answer, candidate)
            words = "", fault.fix, fault.public_bug
            causes.append(Cause(fault.id, fault.title, _narrowed(inputs), *words, answer))
    for kernel, inputs in name_kernel_faults(unexplained, session).items():
        causes.append(Cause(kernel.id, kernel.title, _narrowed(inputs), fix=kernel.fix))
        _remove(inputs, unexplained)
    for group, description in described(group_unexplained(unexplained), evidence):
        causes.append(Cause(None, description.title, _narrowed(group), description.text))
    return causes + random_causes(at_random, session.asker.probe)


def _matched_with_mutants(
    evidence: Evidence, matcher: Matcher, session: Session
) -> tuple[_Named, Inputs]:
    """The listed mutants that hold, and the wrong inputs that none of those accounts for."""
    if not evidence.reported:
        return {}, {}
    accounts = Search(evidence, matcher, known_faults(session.spec)).run()
    forms: dict[str, Fault] = {}  # a fault may have several, under one id
    named: _Named = {}
    unexplained = {}
    for record in evidence.reported:
        account = accounts[record.signature]
        if record in account.unexplained:
            unexplained[record] = account.unexplained[record]
        for candidate, explained in account.explained.items():
            if record not in explained:
                continue
            for fault, inputs in _by_fault(candidate, record, explained[record], matcher):
                _, own = named.setdefault(forms.setdefault(fault.id, fault), (candidate, {}))
                own[record] = inputs | own.get(record, False)
    return named, unexplained


def _share_of(large: Record, named: _Named, matcher: Matcher, unexplained: Inputs) -> Inputs:
    """A large failure is put only to the faults that smaller ones of its signature have named."""
    for candidate, inputs in named.values():
        is_alike = any(record.signature == large.signature for record in inputs)
        if is_alike and matcher.match(candidate, large).is_exact:
            return inputs
    return unexplained


def _tangled(named: _Named, unexplained: Inputs) -> list[Record]:
    """The failures of each signature that no one listed mutant explains in full."""
    groups = [unexplained, *(inputs for _, inputs in named.values())]
    causes = Counter(signature for own in groups for signature in {r.signature for r in own})
    causes.update({record.signature for record in unexplained})
    records = dict.fromkeys(record for own in groups for record in own)
    return [record for record in records if causes[record.signature] > 1]


def _answer_of_sibling(sibling: Sibling, step: Step) -> Answer:
    return sibling.answer(step.call)


def _remove(records: Inputs, failures: Inputs) -> None:
    for record in records:
        failures.pop(record, None)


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
