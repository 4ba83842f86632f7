"""Cast a span of inputs and judge every answer, by the step method.

The right answers are a step function of the input's code, and the implementation's are cut into
runs of equal answers. Between the start of any step or run and the next, neither changes, so
judging that one input judges them all.

The steps are listed for one stretch of inputs at a time, and a stretch is asked in chunks. For a
quick cast nearly all the time goes to the loop over the chunks, whose arrays push Python itself out
of the processor's cache. So each NumPy call in that loop counts, however small its arrays are.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np

from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.runs import RunFinder
from dtype_conformance.sweep.steps import block_bits, step_starts
from dtype_conformance.sweep.tally import Tally, gather
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.errors import NoVerdictError

# The inputs of one call. Shorter calls cost more in Python, and longer ones more in the cache.
CHUNK = 1 << 18
# The most inputs that are judged at once. Those of an aligned stretch have one sign.
STRETCH = 1 << 29
# A tally is due after this long, so that silence means a hang.
TALLY_SECONDS = 0.25
_MOST_BLOCKS = 1 << 16
# A chunk is counted out in rows of this length, so that what is read stays in the cache.
_ROW = 1 << 14

Cast = Callable[[Array], Array]
# Of one call: its first input, the offsets at which its runs start, and the answer of each run.
_Runs = tuple[int, Array, Array]


class CastError(Exception):
    """A call gave no answers. The message says what it did instead: "raised KeyError"."""


def boundary_after(code: int, length: int) -> int:
    """The least multiple of `length` that is greater than `code`."""
    return code - code % length + length


def scan(
    question: Question, cast: Cast, start: int, end: int, length: int | None = None
) -> Iterator[Tally]:
    """Tallies that cover [start, end) in order. With `length`, one for each call of that length."""
    scanner = _Scanner(question, cast, length or CHUNK, 0 if length else TALLY_SECONDS)
    while start < end:
        steps, stop = _next_stretch(question, start, end, length or STRETCH)
        yield from scanner.stretch(steps, stop)
        start = stop


def _next_stretch(question: Question, start: int, end: int, length: int) -> tuple[Array, int]:
    """The steps and the end of a stretch from `start`. It is cut short where steps are many."""
    stop = min(end, boundary_after(start, length))
    bits = block_bits(question, start, stop)
    if length > CHUNK and length >> bits > _MOST_BLOCKS:
        return _next_stretch(question, start, end, max(CHUNK, length // 8))
    return step_starts(start, stop, bits), stop


class _Scanner:
    def __init__(self, question: Question, cast: Cast, length: int, seconds: float) -> None:
        self._question, self._cast, self._length, self._seconds = question, cast, length, seconds
        self._due = 0.0  # the first call is judged at once
        self._source_type = code_type(lookup(question.source))
        self._row = np.arange(min(length, _ROW), dtype=np.uint32)
        self._runs = RunFinder()

    def stretch(self, steps: Array, end: int) -> Iterator[Tally]:
        """Tallies from the first of these steps up to `end`."""
        position = int(steps[0])
        judged = self._question.judged(steps)
        if not judged.any():
            yield Tally([(position, end)], unspecified=end - position)
            return
        first_unjudged = end if judged.all() else int(steps[~judged][0])
        calls: list[_Runs] = []
        run_count = 0
        while position < end:
            stop = min(end, boundary_after(position, self._length))
            mask = None if stop <= first_unjudged else _spread(steps, judged, position, stop)
            try:
                got = self._answers(position, stop, mask)
            except (CastError, NoVerdictError):
                if calls:  # the answers so far still count
                    yield _judge(self._question, steps, judged, calls, position)
                raise
            offsets = self._runs.starts(got)
            calls.append((position, offsets, got[offsets]))
            run_count += offsets.size
            position = stop
            if position == end or run_count >= CHUNK or time.monotonic() >= self._due:
                yield _judge(self._question, steps, judged, calls, position)
                calls, run_count = [], 0
                self._due = time.monotonic() + self._seconds

    def _answers(self, start: int, end: int, mask: Array | None) -> Array:
        """An answer for each input. Those that the mask leaves out are not asked, and get 0."""
        row_starts = np.arange(start, end, _ROW, dtype=np.uint32)
        codes = (row_starts[:, None] + self._row).ravel()[: end - start]
        codes = codes.astype(self._source_type, copy=False)
        if mask is None or mask.all():
            return self._ask(codes)
        got = np.zeros(codes.size, code_type(lookup(self._question.target)))
        if mask.any():
            got[mask] = self._ask(codes[mask])
        return got

    def _ask(self, codes: Array) -> Array:
        count = codes.size
        got = self._cast(codes)
        if got.size != count:
            raise CastError(f"returned the wrong length: {got.size} elements for {count}")
        return got


def _judge(question: Question, steps: Array, judged: Array, calls: list[_Runs], end: int) -> Tally:
    """The tally of these calls, which follow one another up to `end`.

    `judged` says of each step whether a rule speaks of it.
    """
    start = calls[0][0]
    run_starts = np.concatenate([first + offsets for first, offsets, _ in calls])
    run_answers = np.concatenate([answers for _, _, answers in calls])
    inner_steps = steps[np.searchsorted(steps, start, "right") : np.searchsorted(steps, end)]
    if inner_steps.size == end - start - 1:  # each input is a step of its own
        codes, got = np.arange(start, end), _spread(run_starts, run_answers, start, end)
    else:
        # A code that is there twice stands for no input the first time.
        codes = np.sort(np.concatenate([run_starts, inner_steps]), kind="stable")
        got = run_answers[np.searchsorted(run_starts, codes, "right") - 1]
    lengths = np.diff(codes, append=end)
    if not judged.all():
        is_judged = judged[np.searchsorted(steps, codes, "right") - 1]
        codes, got, lengths = codes[is_judged], got[is_judged], lengths[is_judged]
    checked = int(lengths.sum())
    unspecified = end - start - checked

    wrong = question.wrong(codes, got) & (lengths > 0)
    if not wrong.any():
        return Tally([(start, end)], checked, unspecified)
    codes, got, lengths = codes[wrong], got[wrong], lengths[wrong]
    ranges, slack = gather(codes, codes + lengths - 1, lengths, got)
    by_rule = question.count_by_rule(codes, lengths)
    return Tally([(start, end)], checked, unspecified, by_rule, ranges, slack)


def _spread(steps: Array, values: Array, start: int, end: int) -> Array:
    """For each input in [start, end), the value of its step."""
    within = slice(np.searchsorted(steps, start, "right") - 1, np.searchsorted(steps, end))
    lengths = np.diff(np.maximum(steps[within], start), append=end)
    return np.repeat(values[within], lengths)
