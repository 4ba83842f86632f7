"""The child's side of the protocol (docs/protocol.md), over stdin and stdout."""

import json
import os
from collections.abc import Callable
from typing import Any

from dtype_conformance.worker import MAX_TEXT, PROTOCOL_VERSION
from dtype_conformance.worker.adapter import Adapter
from dtype_conformance.worker.loading import load_adapter
from dtype_spec.calls import Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS

Message = dict[str, Any]


def main(kind: str, source: str) -> None:
    serve(lambda hello: load_adapter(kind, source))


def serve(load: Callable[[Message], Adapter]) -> None:
    """Answer requests until stdin ends. Each hello loads an adapter afresh."""
    server = Server(load)
    for line in server.requests:
        server.handle(json.loads(line))


class Server:
    adapter: Adapter

    def __init__(self, load: Callable[[Message], Adapter]) -> None:
        self._load = load
        # The protocol moves to private descriptors, so that the implementation can neither read a
        # request nor print into a reply. What it prints goes to stderr.
        self.requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def handle(self, request: Message) -> None:
        if "protocol" not in request:
            for call in request["calls"]:
                self.answer(call)
            return
        try:
            self.adapter = self._load(request)
        except NoVerdictError as error:
            self.send({"protocol": PROTOCOL_VERSION, "error": _text(str(error))})
        else:
            self.send(_greeting(self.adapter))

    def answer(self, call: Message) -> None:
        self.send(_reply(self.adapter, call))

    def send(self, message: Message) -> None:
        # Settings such as PROFILE can be any object; the runner says what is wrong with them.
        self._replies.write(json.dumps(message, default=repr).encode() + b"\n")
        self._replies.flush()


def _greeting(adapter: Adapter) -> Message:
    return {
        "protocol": PROTOCOL_VERSION,
        "library": _text(adapter.library),
        "profile": adapter.profile,
        "timeout": adapter.timeout,
        "operations": adapter.operations,
        "worker_notes": [_text(note) for note in adapter.notes],
    }


def _reply(adapter: Adapter, call: Message) -> Message:
    operation = OPERATIONS[call["op"]]
    answer = adapter.answer(Call(call["op"], operation.load_args(call["args"])))
    if answer.status != "result":
        return {"id": call["id"], answer.status: _text(answer.message)}
    reply = {"id": call["id"], "result": operation.dump_result(answer.result, "wire")}
    return reply | {"note": answer.message} if answer.message else reply


def _text(message: str) -> str:
    """Short, and free of the lone surrogates that JSON parsers reject."""
    return message[:MAX_TEXT].encode(errors="backslashreplace").decode()
