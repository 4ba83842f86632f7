"""The child's side of the protocol (docs/protocol.md), over stdin and stdout."""

import gc
import os
import pickle
from collections.abc import Callable, Iterator

from dtype_conformance.targets.worker import (
    PROTOCOL_VERSION,
    Message,
    frame,
    keep_freed_memory,
    shortened,
)
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_conformance.targets.worker.last_words import CALL_MARK
from dtype_conformance.targets.worker.loading import load_adapter
from dtype_spec.calls import Call
from dtype_spec.defined import define
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS


def main(kind: str, source: str) -> None:
    def load(hello: Message) -> Adapter:
        # A large library makes a million objects as it loads, and keeps them. Each collection
        # would visit them all, and the checks of DLPack ask for many.
        gc.disable()
        adapter = load_adapter(kind, source)
        gc.freeze()
        gc.enable()
        return adapter

    Server(load).serve()


class Server:
    adapter: Adapter

    def __init__(self, load: Callable[[Message], Adapter]) -> None:
        """Each hello loads an adapter afresh."""
        self._load = load
        keep_freed_memory()
        # The protocol moves to private descriptors, so that the implementation can neither read a
        # request nor print into a reply. What it prints goes to stderr.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._output = os.dup(2)  # the implementation may close its stderr, or redirect it

    def serve(self) -> None:
        for request in self.requests():
            self.handle(request)

    def requests(self) -> Iterator[Message]:
        for line in self._requests:
            yield pickle.loads(self._requests.read(int(line)))

    def handle(self, request: Message) -> None:
        if "protocol" not in request:
            define(request.get("defined", {}))
            for call in request["calls"]:
                os.write(self._output, CALL_MARK)
                self.answer(call)
            return
        try:
            self.adapter = self._load(request)
        except NoVerdictError as error:
            self.send({"protocol": PROTOCOL_VERSION, "error": shortened(str(error))})
        else:
            self.send(self.adapter.greeting())

    def answer(self, call: Message) -> None:
        operation = OPERATIONS[call["op"]]
        answer = self.adapter.answer(Call(call["op"], operation.load_args(call["args"])))
        if answer.status == "result":
            result = operation.dump_result(answer.result, "compact")
            self.send({"id": call["id"], "result": result, "note": answer.message})
        else:
            self.send({"id": call["id"], answer.status: shortened(answer.message)})

    def send(self, message: Message) -> None:
        self._replies.writelines(frame(message))
        self._replies.flush()
