"""An implementation under test, in one long-lived child process that restarts after a crash."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from dtype_conformance import protocol
from dtype_conformance.child import Child, ChildError, ChildTimeoutError
from dtype_conformance.reports.text import some
from dtype_conformance.targets import Target
from dtype_conformance.time_limit import TimeLimit
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.operations import OPERATIONS

_MOST_SLIPS = 20


class Answering(Protocol):
    """All that the runner needs of an implementation."""

    greeting: protocol.Greeting

    def ask(self, calls: Sequence[Call]) -> Iterable[Answer]:
        """An answer to each call, all of which must be taken. A fatal answer is the last."""


class Implementation:
    """Use it in a `with` block, and call `load` first."""

    greeting: protocol.Greeting

    def __init__(self, target: Target, timeout: float | None = None) -> None:
        self.target = target
        self.notes: dict[str, str] = {}  # remarks that do not bear on a verdict, by subject
        self.limit = TimeLimit(timeout)
        self._child: Child | None = None
        self._hello: dict[str, Any] = {}
        self._next_id = 0

    def __enter__(self) -> "Implementation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def load(self, meanwhile: Callable[[], object] = lambda: None, **hello: Any) -> None:
        """Shake hands, and do `meanwhile` while the child loads its library.

        `hello` tells a worker that can load several things which one to load.
        """
        self._hello = hello
        try:
            self._child = self._child or Child(self.target.command)
            self._child.send(protocol.encode_hello(hello))
            meanwhile()
            line = self._child.receive(self.limit.for_loading())
            greeting = protocol.decode_greeting(line)
        except (ChildError, ValueError) as error:
            cause = self._abandon(error)
            raise NoVerdictError(f"{self.target.name} did not load: it {cause}") from None
        if greeting.error is not None:
            raise NoVerdictError(f"{self.target.name} did not load: {greeting.error}")
        slips = [*greeting.worker_notes, *_unknown_names(greeting.operations)]
        if greeting.operations.keys().isdisjoint(OPERATIONS):
            advice = "Define at least one, such as nbytes, pack, unpack or cast."
            raise NoVerdictError(
                f"{self.target.name} offers no operation. {some(slips, 3) or advice}"
            )
        self.notes |= {slip: slip for slip in slips[:_MOST_SLIPS]}
        self.limit.fixed = self.limit.fixed or greeting.timeout
        self.greeting = greeting

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        """The answers as they come, so that one is judged while the next is worked out."""
        if self._child is None:
            self.load(**self._hello)
        assert self._child is not None
        first_id, self._next_id = self._next_id, self._next_id + len(calls)
        self._child.send(protocol.encode_batch(calls, first_id))
        for call_id, call in enumerate(calls, first_id):
            answer = self._receive(self._child, call, call_id)
            yield answer
            if answer.is_fatal:
                return

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.stop()

    def _receive(self, child: Child, call: Call, call_id: int) -> Answer:
        try:
            started = time.monotonic()
            line = child.receive(self.limit.for_call())
            self.limit.note_answer(time.monotonic() - started)
            answer = protocol.decode_reply(line, call, call_id)
        except (ChildError, ValueError) as error:
            timed_out = isinstance(error, ChildTimeoutError)
            self.limit.has_hung |= timed_out
            return Answer("timeout" if timed_out else "crashed", {}, self._abandon(error))
        if answer.status == "result" and answer.message:
            self.notes.setdefault(call.op, answer.message)
        # Until the batch ends, what it prints may be its last words before a crash.
        if call_id + 1 == self._next_id and (output := child.take_output()):
            self.notes.setdefault("output", f"it printed to stdout or stderr: {output}")
        return answer

    def _abandon(self, error: Exception) -> str:
        output = self._child.take_output() if self._child else ""
        self.stop()
        return f"{error}; its last output was: {output}" if output else str(error)


def _unknown_names(operations: dict[str, list[str]]) -> Iterator[str]:
    """A greeting may name what only a later release knows, so a slip there is no error."""
    for name, options in operations.items():
        if name not in OPERATIONS:
            yield protocol.shortened(f"it offers an {unknown('operation', name, OPERATIONS)}")
            continue
        known = [option.name for option in OPERATIONS[name].options]
        for option in options:
            if option not in known:
                yield protocol.shortened(f"`{name}` names an {unknown('option', option, known)}")
