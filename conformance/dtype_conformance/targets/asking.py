"""Put a check's steps to an implementation, and keep what its answers tell of the whole run."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.losses import Losses
from dtype_conformance.targets.pieces import ask_steps
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.disk import ask_with_files
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS

# The steps of a grid that are asked first, with its last. If all are declined, no more are asked.
FIRST_ASKED = (0, 1, 2, 3, 4, 8, 16, 32, 64, 128)
# The size of an ordinary call of a kernel, in items.
_ORDINARY_SIZE = 128 * 128
# A call is timed this often, unless it is seen to be this quick.
_TIMINGS, QUICK_SECONDS = 3, 0.005

Answered = list[tuple[Step, Answer]]
# Work on some steps that can be done while the implementation answers them.
Meanwhile = Callable[[Sequence[Step]], object]


class GivenUpError(Exception):
    """A check is not run, as the implementation keeps hanging or crashing."""


class Asker:
    def __init__(self, implementation: Implementation) -> None:
        self.failed_restart: str | None = None  # why its process could not be started again
        # For each operation, the declined call that is nearest to an ordinary one, and the reason.
        self.declined: dict[str, tuple[Call, str]] = {}
        self._implementation = implementation
        self._losses = Losses()

    def ask(
        self, steps: Sequence[Step], samples_first: bool, meanwhile: Meanwhile
    ) -> tuple[Answered, list[str]]:
        """The steps that it answers, in order, and its words on declining any other."""
        self._losses.start_check()
        # Most libraries lack most dtypes. A few steps from all over a grid show that.
        places = {*FIRST_ASKED, len(steps) - 1} if samples_first else range(len(steps))
        pairs = self._ask([step for index, step in enumerate(steps) if index in places], meanwhile)
        rest = [step for index, step in enumerate(steps) if index not in places]
        if rest and any(answer.status != "unsupported" for _, answer in pairs):
            pairs += self._ask(rest, meanwhile)
            order = {id(step): index for index, step in enumerate(steps)}
            pairs.sort(key=lambda pair: order.get(id(pair[0]), 0))
        declined = [a.message or "not implemented" for _, a in pairs if a.status == "unsupported"]
        answered = [(step, answer) for step, answer in pairs if answer.status != "unsupported"]
        return answered, declined

    def probe(self, call: Call) -> Answer:
        """The answer to a call that belongs to no check."""
        if reason := self.why_given_up([call.op]):
            return Answer("unsupported", {}, reason)
        self._losses.start_check()
        # As a step, so that an answer of the wrong length is an error here too.
        [(_, answer)] = ask_steps(self._answers, [Step(call)])
        if answer.is_fatal:
            note = f"on a call that belongs to no check, it {answer.message}"
            self._implementation.notes.setdefault("probe", note)
        return answer

    def seconds_for(self, call: Call) -> float:
        """The least time that it takes. A first call may compile, and a machine may be busy."""
        times: list[float] = []
        while len(times) < _TIMINGS and min(times, default=math.inf) > QUICK_SECONDS:
            started = time.monotonic()
            if self.probe(call).status != "result":
                return 0
            times.append(time.monotonic() - started)
        return min(times)

    def require_alive(self, ops: Iterable[str]) -> None:
        if reason := self.why_given_up(ops):
            raise GivenUpError(reason)

    def why_given_up(self, ops: Iterable[str]) -> str | None:
        offered = self._implementation.greeting.operations.keys() & ops
        return (self._losses.why_given_up(offered) or self.failed_restart) if offered else None

    def _ask(self, steps: list[Step], meanwhile: Meanwhile) -> Answered:
        return list(ask_steps(partial(self._answers, meanwhile=lambda: meanwhile(steps)), steps))

    def _answers(self, calls: list[Call], meanwhile: Callable[[], object] = list) -> list[Answer]:
        """An answer to each call in turn, until this check has cost too many processes."""
        answers: dict[int, Answer] = {}
        while self._losses.may_go_on and (places := self._still_to_ask(calls, answers)):
            sent = [self._implementation.as_sent(calls[place]) for place in places]
            try:
                replies = ask_with_files(self._implementation.ask, sent)
            except NoVerdictError as error:
                self.failed_restart = f"it could not be restarted: {error}"
                answers[places[0]] = Answer("unsupported", {}, self.failed_restart)
                break
            meanwhile()
            for place, answer in zip(places, list(replies), strict=False):
                answers[place] = answer
                self._note(calls[place], answer)
            self._losses.record(calls[place], answer)
        first_unanswered = next((i for i in range(len(calls)) if i not in answers), len(calls))
        return [answers[place] for place in range(first_unanswered)]

    def _still_to_ask(self, calls: list[Call], answers: dict[int, Answer]) -> list[int]:
        """A call of a kind that is known to crash is given that crash for its answer."""
        for place, call in enumerate(calls):
            if place not in answers and (crash := self._losses.known_crash(call)):
                answers[place] = crash
        return [place for place in range(len(calls)) if place not in answers]

    def _note(self, call: Call, answer: Answer) -> None:
        if answer.status == "result" and answer.message:
            self._implementation.notes.setdefault(call.op, answer.message)
        if answer.status == "unsupported":
            kept, _ = self.declined.get(call.op, (None, ""))
            if kept is None or _strangeness(call) < _strangeness(kept):
                self.declined[call.op] = call, answer.message


def _strangeness(call: Call) -> int:
    return abs(OPERATIONS[call.op].size(call.args) - _ORDINARY_SIZE)
