"""Put the implementation's calls to a known fault, and compare the answers input by input."""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtype_conformance.planning.pieces import ask_steps
from dtype_mutations.diagnosis.evidence import Record
from dtype_mutations.diagnosis.faults import Candidate, ask_with_faults, sources_of
from dtype_mutations.runner import MutantHost
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer
from dtype_spec.errors import NoVerdictError


class Match(NamedTuple):
    """How a candidate's answers compare with the implementation's, with a flag for each input."""

    errs: Array  # the candidate is wrong
    explains: Array  # both are wrong, in the same way
    is_contradicted: bool  # it is wrong on an input that the implementation has right
    is_exact: bool  # it explains every wrong input, and is not contradicted


class Matcher:
    """`host` runs the mutants. One that cannot be loaded, hangs or crashes is wrong everywhere."""

    def __init__(self, host: MutantHost) -> None:
        self._host = host
        self._loaded: Candidate | None = None
        self._sources: dict[Candidate, dict[str, str]] = {}
        self._broken: set[Candidate] = set()
        self._matches: WeakKeyDictionary[Record, dict[Candidate, Match]] = WeakKeyDictionary()

    def match(self, candidate: Candidate, record: Record) -> Match:
        matches = self._matches.setdefault(record, {})
        if candidate not in matches:
            matches[candidate] = _compare(record, self._answers(candidate, record))
        return matches[candidate]

    def _answers(self, candidate: Candidate, record: Record) -> list[Answer] | None:
        if not self._load(candidate):
            return None
        steps = [seen.step for seen in record.observations]
        ask = partial(ask_with_faults, candidate, self._host.ask)
        answers = [answer for _, answer in ask_steps(ask, steps)]
        if any(answer.is_fatal for answer in answers):
            self._broken.add(candidate)
            return None
        # A step whose pieces fared differently comes back as several, and cannot be compared.
        return answers if len(answers) == len(steps) else None

    def _load(self, candidate: Candidate) -> bool:
        if candidate not in self._broken and candidate != self._loaded:
            self._loaded = None
            try:
                if candidate not in self._sources:
                    self._sources[candidate] = sources_of(candidate)
                self._host.become(self._sources[candidate])
                self._loaded = candidate
            except NoVerdictError:
                self._broken.add(candidate)
        return candidate not in self._broken


def _compare(record: Record, answers: list[Answer] | None) -> Match:
    if answers is None:
        return Match(np.ones_like(record.wrong), np.zeros_like(record.wrong), True, False)
    errs_by_step, explains_by_step = [], []
    for seen, answer in zip(record.observations, answers, strict=True):
        errs_by_step.append(seen.expectation.wrong(answer))
        both_wrong = seen.wrong & errs_by_step[-1]
        if both_wrong.any():
            both_wrong &= ~seen.expectation.differences(seen.answer, answer)
        explains_by_step.append(both_wrong)
    errs, explains = np.concatenate(errs_by_step), np.concatenate(explains_by_step)
    is_contradicted = bool((errs & ~record.wrong).any())
    is_exact = not is_contradicted and np.array_equal(explains, record.wrong)
    return Match(errs, explains, is_contradicted, is_exact)
