"""Find the faults behind a sweep's wrong ranges, from a sample in and around each."""

import numpy as np

from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.finding.finding import Finding
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.judging.verdicts import judge, observe
from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.grids import noise_words, sample
from dtype_conformance.session import Diagnose, Session
from dtype_conformance.sweep.process import Crash
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.tally import Tally, WrongRange
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Answer, Status, Step

_SAMPLE = 1024
_IN_SOME_CALLS = "casts an input wrongly in some calls, and rightly in others"
_DEPENDS_ON_THE_CALL = (
    "The same input is right in another array, so the fault depends on the position, "
    "the array's length or an earlier call."
)


def diagnose_sweep(
    session: Session, question: Question, tally: Tally, crash: Crash | None, diagnose: Diagnose
) -> tuple[list[Finding], list[str]]:
    """The findings, and a sentence on each range."""
    samples = [_sample(question, found) for found in tally.ranges]
    codes = np.unique(np.concatenate([*samples, np.zeros(0, np.int64)]))
    kinds = question.kinds(codes)
    checks = [_check(session, question, codes[kinds == kind]) for kind in np.unique(kinds)]
    outcomes = [session.run(check) for check in checks]
    causes = session.causes(outcomes, diagnose)
    sentences = [_sentence(found, causes) for found in tally.ranges]

    # What the sweep saw is a finding even if a shorter call does not show it.
    seen: list[tuple[Array, Answer, str]] = []
    if _DEPENDS_ON_THE_CALL in sentences:
        found = tally.ranges[sentences.index(_DEPENDS_ON_THE_CALL)]
        got = np.array([found.got], code_type(lookup(question.target)))
        seen.append((np.array([found.first]), Answer("result", {"codes": got}), _IN_SOME_CALLS))
    if crash:
        inputs = np.arange(crash.first, min(crash.last + 1, crash.first + CHUNK))
        status: Status = "timeout" if "no answer in" in crash.what else "crashed"
        answer = Answer(status, {}, crash.what)
        seen.append((inputs[question.judged(inputs)], answer, "gives no answer to some inputs"))
    for inputs, answer, title in seen:
        if inputs.size:
            check = _check(session, question, inputs)._replace(id=f"sweep/0x{inputs[0]:X}")
            [step] = check.steps()
            observation = observe(check.expectation(step), answer, judged=True)
            outcomes.append(judge(check, [observation], [], judged=True))
            causes.append(Cause(None, title, {check.id: outcomes[-1].observations}))

    findings = session.findings(outcomes, causes)
    # A share of the sample would mislead. The sweep's own count is known only of a lone fault.
    for finding in findings:
        finding.wrong = finding.inputs = 0
    if len(findings) == 1:
        findings[0].wrong, findings[0].inputs = tally.mismatches, tally.checked
    return findings, sentences


def _check(session: Session, question: Question, codes: Array) -> Check:
    """These inputs, under the rule for the first."""
    kind = KINDS[question.kinds(codes[:1])[0]]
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
