"""When a fault fits by chance, and so must not be named."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from dtype_conformance.judging.mismatch import mismatch
from dtype_mutations.diagnosis.account import Account
from dtype_mutations.diagnosis.evidence import Evidence
from dtype_mutations.diagnosis.faults import Candidate
from dtype_mutations.diagnosis.matching import Matcher
from dtype_mutations.diagnosis.record import Inputs, Record
from dtype_mutations.diagnosis.telling_apart import FIRST_SAMPLES
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

# Many faults can give zero. Only one gives this many different wrong values, each on its input.
_CONVINCING_VALUES = 16


def is_constant(op: str, failed: list[Record], evidence: Evidence) -> bool:
    """Whether the operation gives one value, whatever it is asked, where several are right."""
    own = [record for record in failed if record.signature.op == op]
    should_vary = False
    for record in chain(own, _samples(op, evidence, unrun_only=False)):
        if any(seen.answer.status != "result" for seen in record.observations):
            return False
        right = [seen.expectation.result for seen in record.observations]
        given = [seen.answer.result for seen in record.observations]
        if _variety(given if record.wrong.any() else right) > 1:
            return False
        should_vary |= _variety(right) > 2
    return should_vary


def is_coincidence(
    candidate: Candidate,
    found: list[Candidate],
    accounts: list[Account],
    evidence: Evidence,
    matcher: Matcher,
) -> bool:
    """Whether it rests on few values, and elsewhere errs in another way than the implementation."""
    explained = {r: own for a in accounts for r, own in a.explained.get(candidate, {}).items()}
    if _is_convincing(candidate, explained, matcher):
        return False
    if _leaves_its_value_over(explained, accounts):
        return True
    # One refusal is like any other, so a fault that only refuses must account for them all.
    only_refuses = all(_refusals(record)[own].all() for record, own in explained.items())
    ops = {record.signature.op for record in explained}
    if only_refuses and any(fault.ops and fault.ops.isdisjoint(ops) for fault in candidate):
        return True  # its words are of another operation
    for op in sorted(ops):
        unexplained = (r for a in accounts for r in a.unexplained if r.signature.op == op)
        cases = (r for r in evidence.cases(op) if r.signature.op == op)
        for record in chain(unexplained, cases, _samples(op, evidence, unrun_only=True)):
            if not record.wrong.any():
                continue
            match = matcher.match(candidate, record)
            due = match.errs | _refusals(record) if only_refuses else match.errs
            missed = record.wrong & due & ~match.explains
            if not missed.any():
                continue
            others = (other for other in found if other != candidate)
            if not any(
                _makes_up_for(other, candidate, record, missed, matcher) for other in others
            ):
                return True
    return False


def _leaves_its_value_over(explained: Inputs, accounts: list[Account]) -> bool:
    """Whether it gives one wrong value, which also comes where nothing explains it."""
    values = _wrong_values(explained)
    if len(values) != 1:
        return False
    ops = {record.signature.op for record in explained}
    rest = {r: own for a in accounts for r, own in a.unexplained.items() if r.signature.op in ops}
    # A few other checks are no objection: where two faults meet, neither may explain the answer.
    alike = [record for record, own in rest.items() if values <= _wrong_values({record: own})]
    # But a wrong bool, or a file that cannot be read, is just like any other.
    is_all_alike = all(r.signature.gives_bools or r.signature.format for r in explained)
    is_in_its_own_checks = not explained.keys().isdisjoint(alike)
    return is_in_its_own_checks or len(alike) >= (1 if is_all_alike else len(explained))


def _wrong_values(inputs: Inputs) -> set[str]:
    """A few from each call, as magnitudes, or the kind of its breach. As text, NaNs are equal."""
    failures = [seen for record, own in inputs.items() for seen in record.narrowed(own)]
    breaches = (seen.expectation.breach(seen.answer) for seen in failures)
    values = {breach.kind for breach in breaches if breach}
    for own in filter(None, map(mismatch, failures)):
        if own.got.size:
            got = own.numbers(own.got[own.wrong][:_CONVINCING_VALUES])
            values.update(map(str, np.abs(got)))
    return values


def _makes_up_for(
    other: Candidate, candidate: Candidate, record: Record, missed: Array, matcher: Matcher
) -> bool:
    """Whether the other fault, alone or beside it, gives most of the answers that it misses.

    That the other merely errs there too is not enough: two chance fits would excuse each other.
    """
    alone = matcher.match(other, record)
    if not alone.errs.any():
        return False
    both = matcher.match(tuple(dict.fromkeys(candidate + other)), record)
    explained = missed & (alone.explains | both.explains)
    return bool(2 * np.count_nonzero(explained) > np.count_nonzero(missed))


def _refusals(record: Record) -> Array:
    steps = record.observations
    return np.concatenate([s.wrong & (s.answer.status == "refused") for s in steps])


def _samples(op: str, evidence: Evidence, unrun_only: bool) -> Iterator[Record]:
    return chain.from_iterable(islice(evidence.samples(op, unrun_only), FIRST_SAMPLES))


def _is_convincing(candidate: Candidate, explained: Inputs, matcher: Matcher) -> bool:
    """Only wrong values that it gives itself count: the rest of a result says nothing of it."""
    for record, inputs in explained.items():
        given = inputs & matcher.match(candidate, record).explains
        mismatches = filter(None, map(mismatch, record.narrowed(given)))
        values = [{own.name: own.got[own.wrong]} for own in mismatches if own.got.size]
        if _variety(values) >= _CONVINCING_VALUES:
            return True
    return False


def _variety(results: Iterable[Values]) -> int:
    """How many different values the most varied part of these results takes."""
    values: dict[str, set[object]] = {}
    for result in results:
        for name, value in result.items():
            if isinstance(value, np.ndarray):
                items = np.unique(value)[:_CONVINCING_VALUES].astype(str).tolist()
            else:
                items = value if isinstance(value, bytes) else [value]
            values.setdefault(name, set()).update(items)
    return max(map(len, values.values()), default=0)
