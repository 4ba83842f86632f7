"""One process of the implementation, which sweeps pieces and narrows a crash to its input."""

import dataclasses
from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec import Struct

from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK, TALLY_SECONDS, CastError, boundary_after, scan
from dtype_conformance.sweep.tally import Span, Tally
from dtype_conformance.targets.child import ChildError
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.protocol import Greeting
from dtype_conformance.targets.target import Target
from dtype_reference.dtypes import Array
from dtype_spec.errors import NoVerdictError

# Each length costs one more crash, or one more wait for a hang. Halving would cost 24.
_NARROWING_LENGTHS = (CHUNK, 1 << 8, 1)


class Crash(Struct, frozen=True):
    """The shortest call that was found to get no answer."""

    first: int
    last: int
    what: str  # reads after "it"


Update = Tally | Crash


class _Reply(Struct):
    tally: Tally = msgspec.field(default_factory=Tally)
    trouble: str | None = None


class SweepProcess(Process):
    def __init__(self, target: Target, library: str | None = None) -> None:
        super().__init__(target, "dtype_conformance.sweep.worker")
        self.cancelled = False
        self.library = library  # what it must say that it is, each time that it loads

    def load(self) -> Greeting:
        if self.cancelled:
            raise NoVerdictError("the sweep has ended")
        greeting = super().load()
        if self.library not in (None, greeting.library):
            raise NoVerdictError(
                f"{self.name} is {greeting.library!r} in one worker and {self.library!r} in another"
            )
        return greeting

    def sweep(self, question: Question, piece: Span) -> Iterator[Update]:
        """Tallies that cover the piece in order, or that cover it up to a crash."""
        start, end = piece
        scanning = self._scan_here if self.target.kind == "command" else self._scan_in_worker
        try:
            for tally in scanning(question, piece):
                yield tally
                start = tally.covered[0][1]
        except CastError as error:
            yield from self._narrow(question, (start, end), str(error))

    def _scan_here(
        self, question: Question, piece: Span, length: int | None = None
    ) -> Iterator[Tally]:
        def cast(codes: Array) -> Array:
            (answer,) = self.ask([self.as_sent(question.call(codes))])
            if answer.status == "unsupported":
                why = answer.message or "not implemented"
                raise NoVerdictError(f"it does not support this cast: {why}")
            if answer.status == "refused":
                raise CastError(f"refused: {answer.message}")
            if answer.status != "result":
                raise CastError(answer.message)
            return np.asarray(answer.result["codes"])

        return scan(question, cast, *piece, length)

    def _scan_in_worker(self, question: Question, piece: Span) -> Iterator[Tally]:
        self.require_loaded()
        position, end = piece
        self.send({"question": dataclasses.asdict(question), "span": piece})
        while position < end:
            try:
                reply = msgspec.convert(self.receive(self.limit.for_call() + TALLY_SECONDS), _Reply)
            except (ChildError, ValueError) as error:
                raise CastError(self.abandon(error)) from None
            if reply.trouble is not None:
                raise CastError(reply.trouble)
            position = reply.tally.covered[0][1]
            yield reply.tally

    def _narrow(self, question: Question, piece: Span, what: str) -> Iterator[Update]:
        """Ask again in ever shorter calls, for as long as one of them gets no answer.

        It yields the tallies of what is answered on the way, and then the shortest such call.
        `what` is what the implementation did when the whole piece was asked.
        """
        start, end = piece
        crash = None
        for length in _NARROWING_LENGTHS:
            try:
                self.require_loaded()
            except NoVerdictError as error:
                yield crash or Crash(start, end - 1, f"{what}, and then {error}")
                return
            before = Tally()
            try:
                for tally in self._scan_here(question, (start, end), length):
                    before += tally
                    # Right answers wait, lest they cover a crash that does not come again.
                    if tally.ranges:
                        yield before
                        start, before = tally.covered[0][1], Tally()
            except CastError as error:
                if before.covered:
                    start = before.covered[0][1]
                    yield before
                end = min(end, boundary_after(start, length))
                crash = Crash(start, end - 1, str(error))
            except NoVerdictError:
                if crash is None:
                    raise
                break
            else:
                break
        if crash is None:
            # The machine may be to blame, as when it runs out of memory.
            raise NoVerdictError(
                f"between the inputs 0x{piece[0]:X} and 0x{end - 1:X} a worker {what}, "
                "and asked again it did not"
            )
        yield crash
