"""Sample the answers in and around each wrong range, for whoever names the fault."""

from collections.abc import Callable

import numpy as np

from dtype_conformance.grids.boundaries import boundary_codes
from dtype_conformance.grids.common import noise_words, sample
from dtype_conformance.judge import wrong_codes
from dtype_conformance.sweep.lane import Lane
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CastError, ask
from dtype_conformance.sweep.steps import input_count
from dtype_conformance.sweep.tally import WrongRange
from dtype_reference.dtypes import Array
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError

Explain = Callable[[Call, Answer], str]

_SAMPLE = 1024


def diagnose_range(lane: Lane, question: Question, found: WrongRange, explain: Explain) -> str:
    codes = _sample(question, found)
    try:
        got = ask(lambda codes: lane.cast(question, codes), codes)
    except (CastError, NoVerdictError) as error:
        return f"There is none: asked for a sample of these inputs, it {error}"
    wrong = question.wrong(codes, got)
    if not wrong[codes == found.first].all():
        return (
            "The same input is right in another array, so the fault hangs on the position, "
            "the array's length or an earlier call."
        )
    # Right answers elsewhere rule out a suspect that fits by chance. Wrong ones may be another's.
    inside = (codes >= found.first) & (codes <= found.last)
    usual = ~wrong_codes(question.target, question.right(codes), got)
    keep = usual | wrong & inside
    text = explain(question.call(codes[keep]), Answer("result", {"codes": got[keep]}))
    return f"From a sample: {text}"


def _sample(question: Question, found: WrongRange) -> Array:
    """Judged inputs of the range, its ends, those just outside it and others from all over."""
    boundaries = boundary_codes(question.source, question.target).astype(np.int64)
    inside = boundaries[(boundaries >= found.first) & (boundaries <= found.last)]
    anywhere = found.first + noise_words("range", _SAMPLE) % (found.last - found.first + 1)
    near = np.add.outer([found.first, found.last], np.arange(-2, 3)).ravel()
    parts = [sample(boundaries, _SAMPLE), sample(inside, _SAMPLE), anywhere, near]
    codes = np.unique(np.concatenate(parts).clip(0, input_count(question.source) - 1))
    return np.asarray(codes[question.judged(codes)])
