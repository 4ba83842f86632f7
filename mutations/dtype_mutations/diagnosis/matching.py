"""Find the suspects that answer just as the implementation did."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from dtype_conformance.observations import ask_steps
from dtype_mutations.diagnosis.evidence import Evidence, Exhibit
from dtype_mutations.diagnosis.suspects import Ask, Suspect, listed_mutants, other_conventions
from dtype_mutations.runner import mutant_host
from dtype_spec.calls import Answer
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

# This many of each operation are always compared, so that a short run's diagnosis does not hang
# on the clock. The rest are compared while there is time.
_FIRST_ROUND = 8
_BATCH = 32


def find_matches(
    spec: Spec, failing: Sequence[Evidence], deadline: float
) -> dict[Evidence, list[Suspect]]:
    """The suspects that fit each piece of evidence. What there was no time for is left out."""
    if not failing:
        return {}
    by_op = defaultdict(list)
    for evidence in failing:
        by_op[evidence.op].append(evidence)
    first = [evidence for group in by_op.values() for evidence in _spread(group)]
    rest = [evidence for evidence in failing if evidence not in first]
    lineup = _Lineup()
    with mutant_host() as host, contextlib.suppress(TimeoutError):
        for group, limit in (first, math.inf), (rest, deadline):
            casts = [evidence for evidence in group if evidence.op == "cast"]
            mutants = listed_mutants(spec, host, {evidence.op for evidence in group})
            lineup.compare(mutants, group, limit)
            lineup.compare(other_conventions(1), casts, limit)
            # Two departures at once are only worth naming where one does not do.
            lineup.compare(other_conventions(2), [e for e in casts if not lineup.fits[e]], limit)
            lineup.finished += group
    return {evidence: lineup.credible(evidence) for evidence in lineup.finished}


def _spread(group: list[Evidence]) -> list[Evidence]:
    """The first, which a report shows, and the best tested, which can refute a coincidence."""
    half = _FIRST_ROUND // 2
    return group[:half] + sorted(group[half:], key=lambda evidence: -evidence.inputs)[:half]


class _Lineup:
    def __init__(self) -> None:
        self.finished: list[Evidence] = []
        self.fits: dict[Evidence, list[Suspect]] = defaultdict(list)
        # Where a suspect did not fit, with what it answered to the witness.
        self._misfits: dict[Suspect, list[tuple[Evidence, Answer]]] = defaultdict(list)
        self._disagreements = cache(self._find_disagreements)

    def compare(
        self, suspects: Iterable[tuple[Suspect, Ask]], group: list[Evidence], deadline: float
    ) -> None:
        for suspect, ask in suspects if group else ():
            # A mutant and a convention can be the same fault.
            open_group = [e for e in group if suspect.fault not in (s.fault for s in self.fits[e])]
            answers = _answers(ask, [evidence.witness for evidence in open_group])
            for evidence, answer in zip(open_group, answers, strict=False):
                if time.monotonic() > deadline:
                    raise TimeoutError
                if evidence.witness.is_matched_by(answer) and _fits_all(ask, evidence):
                    self.fits[evidence].append(suspect)
                else:
                    self._misfits[suspect].append((evidence, answer))

    def credible(self, evidence: Evidence) -> list[Suspect]:
        """The suspects that fit and are no coincidence, the one that explains most first.

        On a dtype with few inputs, different faults can give the same answers. So a suspect is
        dropped if, on more inputs of this operation than it explains, it and the implementation go
        wrong in different ways that no separate fault accounts for.
        """
        fitting = set(self.fits[evidence])
        support = {}
        for suspect in self.fits[evidence]:
            explained = sum(
                other.inputs
                for other in self.finished
                if other.op == evidence.op and suspect in self.fits[other]
            )
            refuted = sum(
                other.inputs
                for other in self._disagreements(suspect)
                if other.op == evidence.op
                and (not self.fits[other] or not fitting.isdisjoint(self.fits[other]))
            )
            if explained >= refuted:
                support[suspect] = explained
        return sorted(support, key=lambda suspect: -support[suspect])

    def _find_disagreements(self, suspect: Suspect) -> list[Evidence]:
        return [
            evidence
            for evidence, answer in self._misfits[suspect]
            if answer.status == "result" and evidence.witness.wrong_in(answer).any()
        ]


def _answers(ask: Ask, exhibits: Sequence[Exhibit]) -> list[Answer]:
    return [answer for _, answer in ask_steps(ask, [exhibit.seen.step for exhibit in exhibits])]


def _fits_all(ask: Ask, evidence: Evidence) -> bool:
    exhibits = sorted(evidence.exhibits, key=lambda exhibit: exhibit.seen.wrong.size)
    size = 1 if OPERATIONS[evidence.op].elementwise else _BATCH
    for start in range(0, len(exhibits), size):
        batch = exhibits[start : start + size]
        answers = _answers(ask, batch)
        if len(answers) < len(batch) or not all(map(Exhibit.is_matched_by, batch, answers)):
            return False
    return True
