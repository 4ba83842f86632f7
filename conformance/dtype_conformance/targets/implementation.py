"""What a session needs of an implementation, and one that runs in the caller's own process."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from dtype_conformance.display.words import some
from dtype_conformance.targets import protocol
from dtype_conformance.targets.worker import shortened
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_spec.calls import Answer, Call
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.operations import OPERATIONS

_MOST_SLIPS = 20
_Self = TypeVar("_Self")


class Implementation:
    """Use it in a `with` block."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: dict[str, str] = {}  # remarks that do not bear on a verdict, by subject

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @cached_property
    def greeting(self) -> protocol.Greeting:
        """What it says of itself, once it has loaded."""
        greeting = self.load()
        slips = [*greeting.worker_notes, *_unknown_names(greeting.operations)]
        if greeting.operations.keys().isdisjoint(OPERATIONS):
            advice = "Define at least one, such as nbytes, pack, unpack or cast."
            raise NoVerdictError(f"{self.name} offers no operation. {some(slips, 3) or advice}")
        self.notes |= {slip: slip for slip in slips[:_MOST_SLIPS]}
        return greeting

    @cached_property
    def _unnamed_options(self) -> dict[str, set[str]]:
        return {
            op: {own.name for own in (*operation.options, *operation.conventions)}.difference(named)
            for op, named in self.greeting.operations.items()
            if (operation := OPERATIONS.get(op))
        }

    def as_sent(self, call: Call) -> Call:
        """The call without the options that the implementation does not name."""
        unnamed = self._unnamed_options[call.op]
        if not unnamed:
            return call
        return Call(call.op, {name: arg for name, arg in call.args.items() if name not in unnamed})

    def load(self) -> protocol.Greeting:
        raise NotImplementedError

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        """An answer to each call, all of which must be taken. A fatal answer is the last."""
        raise NotImplementedError

    def seconds_allowed(self) -> float:
        """For one call, on a machine that is not busy."""
        return math.inf

    def stop(self) -> None:
        pass

    def expect_restarts(self) -> None:
        """It has failed, so it will be started again, to try a reproduction or after a crash."""


class InProcess(Implementation):
    """Any object whose attributes follow the adapter contract."""

    def __init__(self, module: object) -> None:
        super().__init__(getattr(module, "__name__", type(module).__name__))
        self.module = module
        self._adapter = Adapter(module)
        self.notes["process"] = (
            "it ran in the caller's process and is not isolated: a crash or a hang ends that too"
        )

    def load(self) -> protocol.Greeting:
        try:
            return protocol.read_greeting(self._adapter.greeting())
        except ValueError as error:
            raise NoVerdictError(f"{self.name} did not load: it {error}") from None

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        for call in calls:
            try:
                answer = self._adapter.answer(call)
            except SystemExit as end:
                yield Answer("crashed", {}, f"exited with status {end.code}")
                return
            # A function may write its next result over this one.
            yield Answer(answer.status, copy.deepcopy(answer.result), shortened(answer.message))


def _unknown_names(operations: dict[str, list[str]]) -> Iterator[str]:
    """A greeting may name what only a later release knows, so a slip there is no error."""
    for name, options in operations.items():
        if name not in OPERATIONS:
            yield shortened(f"it offers an {unknown('operation', name, OPERATIONS)}")
            continue
        known = [option.name for option in OPERATIONS[name].options]
        for option in options:
            if option not in known:
                yield shortened(f"`{name}` names an {unknown('option', option, known)}")
