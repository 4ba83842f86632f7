"""An implementation in one long-lived child process, which is restarted after a crash."""

import pickle
import time
from collections.abc import Iterator, Sequence
from typing import Any

from dtype_conformance.targets import protocol
from dtype_conformance.targets.child import Child, ChildError, ChildTimeoutError
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.target import Target
from dtype_conformance.targets.time_limit import CALL_SECONDS, TimeLimit
from dtype_conformance.targets.worker import PROTOCOL_VERSION, frame, last_words, shortened
from dtype_spec.calls import Answer, Call, Form
from dtype_spec.errors import NoVerdictError

# How long a request may take to be read, before other work is begun regardless.
_SENDING_SECONDS = 0.5


class Process(Implementation):
    def __init__(
        self, target: Target, worker: str | None = None, child: Child | None = None
    ) -> None:
        """`worker` is as for `Target.command`. `child` is that command, already started."""
        super().__init__(target.name)
        self.target = target
        self.limit = TimeLimit(target.timeout)
        self._command = target.command(worker)
        # Our own workers are spared the cost of JSON and hex.
        self._form: Form = "wire" if target.kind == "command" else "compact"
        self._child = child
        self._spare: Child | None = None  # loads while `_child` is still in use
        self._hello: dict[str, Any] = {}
        self._is_greeted = self._is_loaded = False
        self._next_id = 0

    def start(self, **hello: Any) -> None:
        """Tell it to load, without waiting. `hello` chooses among what a worker can load."""
        self._hello = hello or self._hello
        if self._spare and not self._child:
            self._child, self._spare = self._spare, self._greeted(None)
        else:
            self._child = self._greeted(self._child)
        self._is_greeted, self._is_loaded = True, False

    def _greeted(self, child: Child | None) -> Child:
        try:
            child = child or Child(self._command)
        except ChildError as error:
            raise NoVerdictError(f"{self.name} did not load: it {error}") from None
        child.send(*self._encoded({"protocol": PROTOCOL_VERSION} | self._hello))
        return child

    def expect_restarts(self) -> None:
        """A user's implementation is never run twice at once, as it may hold a device or a lock."""
        if self.target.kind == "builtin" and not self._spare:
            self._spare = self._greeted(None)

    def __exit__(self, *exception: object) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.stop()
        self.stop()

    def load(self) -> protocol.Greeting:
        if not self._is_greeted:
            self.start()
        try:
            greeting = protocol.read_greeting(self.receive(self.limit.for_loading(), "greeting"))
        except (ChildError, ValueError) as error:
            raise NoVerdictError(f"{self.name} did not load: it {self.abandon(error)}") from None
        self._is_greeted = False
        if greeting.error is not None:
            self.stop()
            raise NoVerdictError(f"{self.name} did not load: {greeting.error}")
        self._is_loaded = True
        self._note_output()
        self.limit.fixed = self.limit.fixed or greeting.timeout
        return greeting

    def require_loaded(self) -> None:
        if self.greeting and not self._is_loaded:
            self.load()

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        self.require_loaded()
        first_id, self._next_id = self._next_id, self._next_id + len(calls)
        self.send(protocol.batch(calls, first_id, self._form))
        assert self._child is not None
        self._child.finish_sending(_SENDING_SECONDS)
        return self._answers(calls, first_id)

    def _answers(self, calls: Sequence[Call], first_id: int) -> Iterator[Answer]:
        seconds = self.limit.for_call()
        for call_id, call in enumerate(calls, first_id):
            answer = self._answer(call, call_id, seconds)
            yield answer
            if answer.is_fatal:
                return
        # Until the batch ends, what it prints may be its last words before a crash.
        self._note_output()

    def _note_output(self) -> None:
        output = last_words.of_all_calls(self._child.take_output()) if self._child else ""
        if line := last_words.last_line(output):
            self.notes.setdefault("output", f"it printed to stdout or stderr: {line}")

    def seconds_allowed(self) -> float:
        return self.limit.fixed or CALL_SECONDS

    def stop(self) -> None:
        child, self._child = self._child, None
        self._is_greeted = self._is_loaded = False
        if child is not None:
            child.stop()

    def send(self, message: dict[str, Any]) -> None:
        assert self._child is not None
        self._child.send(*self._encoded(message))

    def _encoded(self, message: dict[str, Any]) -> Sequence[bytes]:
        return [protocol.json_line(message)] if self._form == "wire" else frame(message)

    def receive(self, seconds: float, what: str = "reply") -> Any:
        assert self._child is not None
        started = time.monotonic()
        try:
            line = self._child.receive_line(seconds)
        except ChildTimeoutError:
            self.limit.has_hung = True
            raise
        if self._is_loaded:
            self.limit.note_answer(time.monotonic() - started)
        if self._form == "wire" or not line.isdigit():
            return protocol.parse_json(line, what)
        return pickle.loads(self._child.receive_bytes(int(line), seconds))

    def abandon(self, error: Exception) -> str:
        """Stop it, and say why in words that read after "it"."""
        output = last_words.of_the_last_call(self._child.take_output()) if self._child else ""
        self.stop()
        if isinstance(error, ChildTimeoutError):
            return last_words.with_last_line(str(error), output)
        return shortened(last_words.with_its_cause(str(error), output))

    def _answer(self, call: Call, call_id: int, seconds: float) -> Answer:
        try:
            return protocol.read_reply(self.receive(seconds), call, call_id)
        except (ChildError, ValueError) as error:
            timed_out = isinstance(error, ChildTimeoutError)
            return Answer("timeout" if timed_out else "crashed", {}, self.abandon(error))
