"""Cast a span of inputs and judge every answer, by the step method.

The right answers are a step function of the input's code, and the implementation's are cut into
runs of equal answers. Between the start of any step or run and the next, neither changes, so
judging that one input judges them all.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.steps import block_bits, step_starts
from dtype_conformance.sweep.tally import Tally, gather
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Answer
from dtype_spec.errors import NoVerdictError

# The inputs of one call: they and their answers stay in the processor's cache.
CHUNK = 1 << 18
# The most inputs that are judged at once. Those of an aligned stretch have one sign.
STRETCH = 1 << 26
# A tally is due after this long, so that silence means a hang.
TALLY_SECONDS = 0.25
_MOST_BLOCKS = 1 << 16
_FEW_RUNS = 32

Cast = Callable[[Array], Array]


class CastError(Exception):
    """A call gave no answers. The message says what it did instead: "raised KeyError"."""


def codes_of(answer: Answer) -> Array:
    if answer.status == "unsupported":
        raise NoVerdictError(
            f"it does not support this cast: {answer.message or 'not implemented'}"
        )
    if answer.status == "refused":
        raise CastError(f"refused: {answer.message}")
    if answer.status != "result":
        raise CastError(answer.message)
    return np.asarray(answer.result["codes"])


def ask(cast: Cast, codes: Array) -> Array:
    count, got = codes.size, cast(codes)
    if got.size != count:
        raise CastError(f"returned the wrong length: {got.size} elements for {count}")
    return got


def boundary_after(code: int, length: int) -> int:
    return code - code % length + length


def scan(
    question: Question, cast: Cast, start: int, end: int, length: int | None = None
) -> Iterator[Tally]:
    """Tallies that cover [start, end) in order. With `length`, one for each call of that length."""
    scanner = _Scanner(question, cast, length or CHUNK, 0 if length else TALLY_SECONDS)
    while start < end:
        reach = length or STRETCH
        while True:
            stop = min(end, boundary_after(start, reach))
            bits = _block_bits(question, start, stop)
            if reach <= max(CHUNK, _MOST_BLOCKS << bits):
                break
            reach = max(CHUNK, reach // 8)
        yield from scanner.stretch(step_starts(start, stop, bits), stop)
        start = stop


def _block_bits(question: Question, start: int, end: int) -> int:
    # A chop of an integer rounds it to float32 first, which has the finer steps.
    by_float32 = question.options["rounding"] == "chop" and question.source != "float32"
    target = "float32" if by_float32 else question.target
    wraps = "overflow" in question.rules and question.options["overflow"] == "nonsaturate"
    return block_bits(question.source, target, start, end, wraps)


def _spread(steps: Array, values: Array, start: int, end: int) -> Array:
    """For each input in [start, end), the value of its step."""
    within = slice(np.searchsorted(steps, start, "right") - 1, np.searchsorted(steps, end))
    return np.repeat(values[within], np.diff(np.maximum(steps[within], start), append=end))


class _Scanner:
    def __init__(self, question: Question, cast: Cast, length: int, seconds: float) -> None:
        self._question, self._cast, self._length, self._seconds = question, cast, length, seconds
        self._due = 0.0  # the first call is judged at once
        self._counting = np.arange(length, dtype=np.uint32)
        self._old, self._new = (code_type(lookup(d)) for d in (question.source, question.target))
        self._flags = bytearray(length)
        self._changes = np.frombuffer(self._flags, bool)

    def stretch(self, steps: Array, end: int) -> Iterator[Tally]:
        """Tallies from the first of these steps up to `end`."""
        start = position = int(steps[0])
        judged = self._question.judged(steps)
        if not judged.any():
            yield Tally([(start, end)], unspecified=end - start)
            return
        is_whole = judged.all()
        starts: list[Array] = []
        answers: list[Array] = []
        runs = 0
        while position < end:
            stop = min(end, boundary_after(position, self._length))
            mask = None if is_whole else _spread(steps, judged, position, stop)
            try:
                got = self._answers(position, stop, mask)
            except (CastError, NoVerdictError):
                if starts:  # the answers so far still count
                    yield self._judge(steps, judged, starts, answers, start, position)
                raise
            offsets = self._run_starts(got)
            starts.append(offsets + position)
            answers.append(got[offsets])
            runs += offsets.size
            position = stop
            if position == end or runs >= CHUNK or time.monotonic() >= self._due:
                yield self._judge(steps, judged, starts, answers, start, position)
                start, starts, answers = position, [], []
                runs, self._due = 0, time.monotonic() + self._seconds

    def _answers(self, start: int, end: int, mask: Array | None) -> Array:
        """An answer for each input. Those that the mask leaves out are not asked, and get 0."""
        codes = (self._counting[: end - start] + np.uint32(start)).astype(self._old, copy=False)
        if mask is None or mask.all():
            return ask(self._cast, codes)
        got = np.zeros(codes.size, self._new)
        if mask.any():
            got[mask] = ask(self._cast, codes[mask])
        return got

    def _run_starts(self, got: Array) -> Array:
        pairs = got.size - 1
        np.not_equal(got[1:], got[:-1], out=self._changes[:pairs])
        # Searching bytes for a few flags takes a tenth of the time that `flatnonzero` does.
        found = [0]
        while offset := self._flags.find(1, found[-1], pairs) + 1:
            found.append(offset)
            if len(found) > _FEW_RUNS:
                return np.append(0, np.flatnonzero(self._changes[:pairs]) + 1)
        return np.array(found)

    def _judge(
        self,
        steps: Array,
        judged: Array,
        run_starts: list[Array],
        run_answers: list[Array],
        start: int,
        end: int,
    ) -> Tally:
        """The tally of [start, end), where the runs that start there have these answers."""
        starts, answers = np.concatenate(run_starts), np.concatenate(run_answers)
        inner = steps[np.searchsorted(steps, start, "right") : np.searchsorted(steps, end)]
        if inner.size == end - start - 1:  # each input is a step of its own
            codes, got = np.arange(start, end), _spread(starts, answers, start, end)
        else:
            # A code that is there twice stands for no input the first time.
            codes = np.sort(np.concatenate([starts, inner]), kind="stable")
            got = answers[np.searchsorted(starts, codes, "right") - 1]
        lengths = np.diff(codes, append=end)
        if not judged.all():
            keep = judged[np.searchsorted(steps, codes, "right") - 1]
            codes, got, lengths = codes[keep], got[keep], lengths[keep]
        checked = int(lengths.sum())
        counts = [(start, end)], checked, end - start - checked
        wrong = self._question.wrong(codes, got) & (lengths > 0)
        if not wrong.any():
            return Tally(*counts)
        codes, got, lengths = codes[wrong], got[wrong], lengths[wrong]
        by_rule: Counter[str] = Counter()
        for kind, count in enumerate(np.bincount(self._question.kinds(codes), lengths)):
            if count:
                by_rule[self._question.rules[KINDS[kind]]] += int(count)
        return Tally(*counts, dict(by_rule), *gather(codes, codes + lengths - 1, lengths, got))
