"""Find the faults behind a sweep's wrong ranges, from a sample in and around each."""

import numpy as np

from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.grids import noise_words, sample
from dtype_conformance.reports.findings import Cause, Diagnose, causes_of, findings_of
from dtype_conformance.reports.report import Finding
from dtype_conformance.session import Session
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.tally import WrongRange
from dtype_reference.dtypes import Array
from dtype_spec.calls import Step

_SAMPLE = 1024
_DEPENDS_ON_THE_CALL = (
    "The same input is right in another array, so the fault depends on the position, "
    "the array's length or an earlier call."
)


def diagnose_ranges(
    session: Session, question: Question, ranges: list[WrongRange], diagnose: Diagnose
) -> tuple[list[Finding], list[str]]:
    """The findings, and a sentence on each range."""
    codes = np.unique(np.concatenate([_sample(question, found) for found in ranges]))
    kinds = question.kinds(codes)
    checks = [_check(session, question, KINDS[k], codes[kinds == k]) for k in np.unique(kinds)]
    outcomes = [session.run(check) for check in checks]
    causes = causes_of(session, outcomes, diagnose)
    return findings_of(session, outcomes, causes), [_sentence(found, causes) for found in ranges]


def _check(session: Session, question: Question, kind: str, codes: Array) -> Check:
    rule_id, steps = question.rules[kind], [Step(question.call(codes))]
    rule, dtypes = session.spec.rules[rule_id], (question.source, question.target)
    either = tuple(question.either.get(kind, ()))
    return Check(f"sweep/{kind}", rule_id, rule, ("cast",), dtypes, lambda: steps, True, either)


def _sentence(found: WrongRange, causes: list[Cause]) -> str:
    titles = []
    for cause in causes:
        seen = [one for group in cause.observations.values() for one in group]
        codes = np.concatenate([one.step.call.args["codes"][one.wrong] for one in seen])
        if ((codes >= found.first) & (codes <= found.last)).any():
            titles.append(cause.title)
    return f"It {', and it '.join(titles)}." if titles else _DEPENDS_ON_THE_CALL


def _sample(question: Question, found: WrongRange) -> Array:
    """Judged inputs of the range, its ends, those just outside it and others from all over."""
    boundaries = boundary_codes(question.source, question.target).astype(np.int64)
    inside = boundaries[(boundaries >= found.first) & (boundaries <= found.last)]
    anywhere = found.first + noise_words("range", _SAMPLE) % (found.last - found.first + 1)
    near = np.add.outer([found.first, found.last], np.arange(-2, 3)).ravel()
    parts = [sample(boundaries, _SAMPLE), sample(inside, _SAMPLE), anywhere, near]
    codes = np.unique(np.concatenate(parts).clip(0, input_count(question.source) - 1))
    return np.asarray(codes[question.judged(codes)])
