"""Put the implementation's calls to a known fault, and compare the answers input by input."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtype_conformance.expectation import Observation
from dtype_conformance.targets.pieces import cut, joined_answer
from dtype_mutations.diagnosis.faults import Candidate, ask_with_faults, sources_of
from dtype_mutations.diagnosis.record import Record
from dtype_mutations.runner import MutantHost
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Step
from dtype_spec.errors import NoVerdictError


class Match(NamedTuple):
    """How a candidate's answers compare with the implementation's, with a flag for each input."""

    errs: Array  # the candidate is wrong
    explains: Array  # both are wrong, in the same way
    is_contradicted: bool  # it is wrong on an input that the implementation has right
    is_exact: bool  # it explains every wrong input, and is not contradicted


class Matcher:
    """`host` runs the mutants. One that cannot be loaded, hangs or crashes fits nothing."""

    def __init__(self, host: MutantHost) -> None:
        self._host = host
        self._loaded: Candidate | None = None
        self._sources: dict[Candidate, dict[str, str]] = {}
        self._broken: set[Candidate] = set()
        self._matches: WeakKeyDictionary[Record, dict[Candidate, Match]] = WeakKeyDictionary()

    def match(self, candidate: Candidate, record: Record) -> Match:
        if all(fault.format not in ("", record.signature.format) for fault in candidate):
            nowhere = np.zeros_like(record.wrong)
            return Match(nowhere, nowhere, is_contradicted=False, is_exact=not record.wrong.any())
        matches = self._matches.setdefault(record, {})
        if candidate not in matches:
            steps = [seen.step for seen in record.observations]
            matches[candidate] = _compare(record, self._answers(candidate, steps))
        return matches[candidate]

    def answer(self, candidate: Candidate, step: Step) -> Answer:
        [answer] = self._answers(candidate, [step]) or [Answer("crashed", {})]
        return answer

    def _answers(self, candidate: Candidate, steps: list[Step]) -> list[Answer] | None:
        if candidate in self._broken:
            return None
        calls = [call for step in steps for call in cut(step)]
        try:
            self._load(candidate)
            answers = ask_with_faults(candidate, self._host.ask, calls)
        except NoVerdictError:
            answers = []
        if not answers or answers[-1].is_fatal:
            self._broken.add(candidate)
            return None
        unread = iter(answers)
        return [joined_answer(step, unread) for step in steps]

    def _load(self, candidate: Candidate) -> None:
        if candidate not in self._sources:
            self._sources[candidate] = sources_of(candidate)
        if candidate != self._loaded:
            self._loaded = candidate
            self._host.become(self._sources[candidate])


def _compare(record: Record, answers: list[Answer] | None) -> Match:
    if answers is None:
        nowhere = np.zeros_like(record.wrong)
        return Match(nowhere, nowhere, is_contradicted=True, is_exact=False)
    steps = map(_compare_step, record.observations, answers)
    errs, explains = map(np.concatenate, zip(*steps, strict=True))
    is_contradicted = bool((errs & ~record.wrong).any())
    is_exact = not is_contradicted and np.array_equal(explains, record.wrong)
    return Match(errs, explains, is_contradicted, is_exact)


def _compare_step(seen: Observation, answer: Answer) -> tuple[Array, Array]:
    """Where the answer is wrong, and where it is wrong just as the implementation's is."""
    nowhere = np.zeros_like(seen.wrong)
    if seen.answer.is_fatal:
        return nowhere, nowhere
    errs = seen.expectation.wrong(answer)
    both_wrong = seen.wrong & errs
    if not both_wrong.any():
        return errs, nowhere
    return errs, both_wrong & ~seen.expectation.differences(seen.answer, answer)
