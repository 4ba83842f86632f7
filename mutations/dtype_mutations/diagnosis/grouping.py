"""Group the wrong inputs that no known fault explains, into one group for each likely fault."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from dtype_conformance.area import area_of
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.findings import steps_off
from dtype_conformance.judging.mismatch import mismatch
from dtype_mutations.diagnosis.record import Inputs, Record, Signature, joined
from dtype_reference.dtypes import BUILT_IN, Array
from dtype_spec.operations import AREA_OF, OPERATIONS

_MOST_KINDS_OF_REFUSAL = 2


def group_unexplained(unexplained: Inputs) -> list[Inputs]:
    """Failures are one group if a chain of shared symptoms joins them."""
    parts = [
        (record, inputs, symptoms)
        for record, wrong in unexplained.items()
        for symptoms, inputs in _by_symptoms(record, wrong).items()
    ]
    chains: dict[Hashable, set[Hashable]] = {}
    for _, _, symptoms in parts:
        chain = set(symptoms).union(*(chains.get(symptom, ()) for symptom in symptoms))
        if any(chains.get(symptom) != chain for symptom in symptoms):
            chains |= dict.fromkeys(chain, chain)
    groups: dict[int, Inputs] = defaultdict(dict)
    for record, inputs, symptoms in parts:
        group = groups[id(chains[symptoms[0]])]
        group[record] = inputs | group.get(record, False)
    return [
        part for group in _with_refusals_joined(groups.values()) for part in _by_wrong_value(group)
    ]


def _with_refusals_joined(groups: Iterable[Inputs]) -> Iterator[Inputs]:
    """A reader that has lost its place refuses each file in other words."""
    refusals: dict[Signature, list[Inputs]] = defaultdict(list)
    for group in groups:
        record, inputs = next(iter(group.items()))
        if record.narrowed(inputs)[0].answer.status == "refused":
            refusals[record.signature].append(group)
        else:
            yield group
    for alike in refusals.values():
        yield from [joined(alike)] if len(alike) > _MOST_KINDS_OF_REFUSAL else alike


def _by_wrong_value(group: Inputs) -> list[Inputs]:
    """Two faults may break one rule. They are told apart if each gives a simple kind of value."""
    parts: dict[int, Inputs] = defaultdict(dict)
    for record, inputs in group.items():
        steps = zip(record.observations, record.split(inputs), strict=True)
        kinds = np.concatenate([_kinds_of_value(seen._replace(wrong=own)) for seen, own in steps])
        if not kinds[inputs].all():
            return [group]
        for kind in np.unique(kinds[inputs]):
            parts[kind][record] = inputs & (kinds == kind)
    # A rounding fault reaches zero and infinity too, at the ends of the range.
    failures = [seen for record, inputs in group.items() for seen in record.narrowed(inputs)]
    return [group] if max(map(steps_off, failures)) <= 1 else list(parts.values())


def _kinds_of_value(seen: Observation) -> Array:
    """For each wrong input, a number for the simple kind of value that it gets, or else 0."""
    kinds = np.zeros(seen.wrong.size, int)
    own = mismatch(seen) if seen.wrong.any() else None
    if own is None or not own.right.size:
        return kinds
    got, right = own.numbers(own.got[own.wrong]), own.numbers(own.right[own.wrong])
    tests = [got == 0, ~np.isfinite(got), got == -right]
    if not OPERATIONS[seen.step.call.op].elementwise:
        tests = [test.all(keepdims=True) for test in tests]
        tests.append(np.array([steps_off(seen) <= 1]))
    elif (steps := area_of(seen.step.call.op).steps_off(seen)) is not None:
        tests.append(steps <= 1)
    kinds[seen.wrong] = np.select(tests, list(range(1, len(tests) + 1)))
    return kinds


def _by_symptoms(record: Record, wrong: Array) -> dict[tuple[Hashable, ...], Array]:
    parts: dict[tuple[Hashable, ...], Array] = defaultdict(lambda: np.zeros_like(wrong))
    start = 0
    for seen, own in zip(record.observations, record.split(wrong), strict=True):
        if own.any():
            kind = area_of(seen.step.call.op).told_apart_by(seen.step)
            symptoms = tuple((kind, one) for one in _symptoms(record, seen._replace(wrong=own)))
            parts[symptoms][start : start + own.size] = own
        start += own.size
    return parts


def _symptoms(record: Record, seen: Observation) -> tuple[Hashable, ...]:
    op, answer = seen.step.call.op, seen.answer
    if answer.is_fatal:  # a signal says too little to join two areas
        return ((answer.status, AREA_OF[op], _wording(answer.message)),)
    if answer.status != "result":
        return ((answer.status, _wording(answer.message)),)
    if seen.step.refusal == "required":
        return (("accepted", record.check.rule_id),)
    dtypes = "dtypes", AREA_OF[op], record.check.dtypes
    if breach := seen.expectation.breach(answer):
        kind = "breach", AREA_OF[op], breach.kind
        # What spoils the exact answers for these dtypes breaks a bound on the error too.
        return (kind, (dtypes, False)) if breach.is_inexact else (kind,)
    # The same rule joins dtypes, and the same dtypes join rules and operations. A cast that is
    # one step off has another fault than one that is far off, unless a rule shows both.
    is_near = OPERATIONS[op].converts and steps_off(seen) <= 1
    return ("rule", record.check.rule_id), (dtypes, is_near)


def _wording(message: str) -> str:
    """The message without its numbers, lists and dtypes, which differ from call to call."""
    words = re.findall(r"\w+", re.sub(r"\[[^][]*\]", "", message))
    return " ".join(word for word in words if word not in BUILT_IN and not re.search(r"\d", word))
