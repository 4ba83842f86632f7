"""Put a check's steps to an implementation, and know when to stop calling one that keeps dying."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.pieces import ask_steps
from dtype_spec.calls import Answer, Call, Status, Step
from dtype_spec.errors import NoVerdictError

# The steps of a grid that are asked first, with its last. If all are declined, no more are asked.
FIRST_ASKED = (0, 1, 2, 3, 4, 8, 16, 32, 64, 128)
# A check goes on after a crash, so that one bad input hides no other. A hang ends it at once.
CRASHES_IN_A_CHECK = 3
# In a row, with no round trip of that operation completed in between. Past these it is given up.
OPERATION_LIMITS: dict[Status, int] = {"timeout": 3, "crashed": 50}
# Past these the whole run is given up.
HANGS_IN_A_ROW = 6
HANGS_IN_ALL = 12

Answered = list[tuple[Step, Answer]]
# Work on some steps that can be done while the implementation answers them.
Meanwhile = Callable[[Sequence[Step]], object]


class GivenUpError(Exception):
    """A check is not run, as the implementation keeps hanging or crashing."""


class Asker:
    def __init__(self, implementation: Implementation) -> None:
        self.failed_restart: str | None = None  # why its process could not be started again
        self._implementation = implementation
        self._crashes = 0  # in the check at hand
        self._streaks: Counter[tuple[str, Status]] = Counter()
        self._hangs = self._hangs_in_a_row = 0

    def ask(
        self, steps: Sequence[Step], samples_first: bool, meanwhile: Meanwhile
    ) -> tuple[Answered, list[str]]:
        """The steps that it answers, in order, and its words on declining any other."""
        self._crashes = 0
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
        self._crashes = 0
        [answer] = self._answers([call])
        if answer.is_fatal:
            note = f"on a call that belongs to no check, it {answer.message}"
            self._implementation.notes.setdefault("probe", note)
        return answer

    def require_alive(self, ops: Iterable[str]) -> None:
        if reason := self.why_given_up(ops):
            raise GivenUpError(reason)

    def why_given_up(self, ops: Iterable[str]) -> str | None:
        for op in self._implementation.greeting.operations.keys() & ops:
            for status, limit in OPERATION_LIMITS.items():
                if self._streaks[op, status] >= limit:
                    how = "hung" if status == "timeout" else status
                    return f"`{op}` {how} {limit} times in a row"
            if self._hangs_in_a_row >= HANGS_IN_A_ROW or self._hangs >= HANGS_IN_ALL:
                return f"it hung {self._hangs} times"
            if self.failed_restart:
                return self.failed_restart
        return None

    def _ask(self, steps: list[Step], meanwhile: Meanwhile) -> Answered:
        return list(ask_steps(partial(self._answers, meanwhile=lambda: meanwhile(steps)), steps))

    def _answers(self, calls: list[Call], meanwhile: Callable[[], object] = list) -> list[Answer]:
        """An answer to each call in turn, until this check has cost too many processes."""
        answers: list[Answer] = []
        while (rest := calls[len(answers) :]) and self._crashes < CRASHES_IN_A_CHECK:
            try:
                replies = self._implementation.ask(
                    [self._implementation.as_sent(call) for call in rest]
                )
            except NoVerdictError as error:
                self.failed_restart = f"it could not be restarted: {error}"
                return [*answers, Answer("unsupported", {}, self.failed_restart)]
            meanwhile()
            answers += replies
            self._record(calls[len(answers) - 1].op, answers[-1].status)
        for call, answer in zip(calls, answers, strict=False):
            if answer.message and answer.status == "result":
                self._implementation.notes.setdefault(call.op, answer.message)
        return answers

    def _record(self, op: str, status: Status) -> None:
        """Note how a round trip ended."""
        if status in OPERATION_LIMITS:
            self._streaks[op, status] += 1
            self._crashes += CRASHES_IN_A_CHECK if status == "timeout" else 1
        else:
            for failure in OPERATION_LIMITS:
                self._streaks[op, failure] = 0
        self._hangs += status == "timeout"
        self._hangs_in_a_row = self._hangs_in_a_row + 1 if status == "timeout" else 0
