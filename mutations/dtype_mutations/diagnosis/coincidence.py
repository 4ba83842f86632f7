"""When a fault fits by chance, and so must not be named."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from dtype_mutations.diagnosis.account import Account
from dtype_mutations.diagnosis.evidence import Evidence, Record, right_answer
from dtype_mutations.diagnosis.faults import Candidate
from dtype_mutations.diagnosis.matching import Matcher
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer

# How many other signatures are always sampled, where the failed ones leave a doubt.
FIRST_SAMPLES = 12
# Many faults can give zero. Only one gives this many different wrong values, each on its input.
_CONVINCING_VALUES = 16


def is_constant(op: str, failed: list[Record], evidence: Evidence) -> bool:
    """Whether the operation gives one value, whatever it is asked, where several are right."""
    own = [record for record in failed if record.signature.op == op]
    should_vary = False
    for record in chain(own, _samples(op, evidence)):
        answers = [seen.answer for seen in record.observations]
        if any(answer.status != "result" for answer in answers) or _variety(answers) > 1:
            return False
        should_vary |= _variety(map(right_answer, record.observations)) > 2
    return should_vary


def is_coincidence(
    candidate: Candidate,
    found: list[Candidate],
    accounts: list[Account],
    evidence: Evidence,
    matcher: Matcher,
) -> bool:
    """Whether it rests on few values, and elsewhere errs in another way than the implementation."""
    explained = [item for a in accounts for item in a.explained.get(candidate, {}).items()]
    if _is_convincing(explained):
        return False
    for op in sorted({record.signature.op for record, _ in explained}):
        unexplained = (r for a in accounts for r in a.unexplained if r.signature.op == op)
        cases = (r for r in evidence.cases(op) if r.signature.op == op)
        for record in chain(unexplained, cases, _samples(op, evidence)):
            if not record.wrong.any():
                continue
            match = matcher.match(candidate, record)
            if not (record.wrong & match.errs & ~match.explains).any():
                continue
            others = (other for other in found if other != candidate)
            if not any(matcher.match(other, record).errs.any() for other in others):
                return True
    return False


def _samples(op: str, evidence: Evidence) -> Iterator[Record]:
    return chain.from_iterable(islice(evidence.samples(op), FIRST_SAMPLES))


def _is_convincing(explained: list[tuple[Record, Array]]) -> bool:
    for record, inputs in explained:
        answers = [_at(seen.answer, seen.wrong) for seen in record.narrowed(inputs)]
        if _variety(answers) >= _CONVINCING_VALUES:
            return True
    return False


def _at(answer: Answer, inputs: Array) -> Answer:
    if inputs.size == 1:
        return answer
    return answer._replace(result={name: array[inputs] for name, array in answer.result.items()})


def _variety(answers: Iterable[Answer]) -> int:
    """How many different values the most varied part of these results takes."""
    values: dict[str, set[object]] = {}
    for answer in answers:
        for name, value in answer.result.items():
            if isinstance(value, np.ndarray):
                items = np.unique(value)[:_CONVINCING_VALUES].astype(str).tolist()
            else:
                items = value if isinstance(value, bytes) else [value]
            values.setdefault(name, set()).update(items)
    return max(map(len, values.values()), default=0)
