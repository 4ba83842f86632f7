"""The runner's side of the protocol (docs/protocol.md): requests, greetings and replies.

A message that breaks the protocol raises `ValueError`, which names the cause.
"""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct

from dtype_conformance.targets.worker import PROTOCOL_VERSION, Message, shortened
from dtype_spec.calls import Answer, Call, Form, Status
from dtype_spec.defined import definitions_of
from dtype_spec.operations import OPERATIONS

_Shape = TypeVar("_Shape")


class Greeting(Struct, frozen=True):
    """What an implementation says of itself."""

    protocol: int
    operations: dict[str, list[str]] = {}  # each with the options that it understands
    library: str = ""
    profile: str | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] | None = None
    dtypes: list[str] = []  # those that it asks for, although release 0.1.0 lacked them
    error: str | None = None
    # From our own worker, on the module that it loaded.
    worker_notes: list[str] = []
    worker_harnessed: list[str] = []  # the operations that an area's harness carries out


class _Reply(Struct):
    """Many JSON libraries write a key that is not set as null, so null means absent."""

    id: int
    result: Any = UNSET
    refused: str | None = None
    unsupported: str | None = None
    error: str | None = None
    note: str | None = None


_OUTCOMES: tuple[Status, ...] = ("result", "refused", "unsupported", "error")


def json_line(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def parse_json(line: bytes | bytearray, what: str) -> object:
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        start = line[:80].decode(errors="replace")
        raise ValueError(f"sent a malformed {what} ({error}): {start!r}") from None


def read_greeting(message: object) -> Greeting:
    greeting = _convert(message, Greeting, "greeting")
    if greeting.protocol != PROTOCOL_VERSION:
        raise ValueError(f"speaks protocol {greeting.protocol}, not {PROTOCOL_VERSION}")
    library, error = shortened(greeting.library), greeting.error and shortened(greeting.error)
    return msgspec.structs.replace(greeting, library=library, error=error)


def batch(calls: Sequence[Call], first_id: int, form: Form) -> Message:
    dumped = [
        {"id": call_id, "op": op, "args": OPERATIONS[op].dump_args(args, form)}
        for call_id, (op, args) in enumerate(calls, first_id)
    ]
    defined = definitions_of({name for op, args in calls for name in OPERATIONS[op].dtypes(args)})
    return {"calls": dumped, "defined": defined} if defined else {"calls": dumped}


def read_reply(message: object, call: Call, call_id: int) -> Answer:
    reply = _convert(message, _Reply, "reply")
    if reply.id != call_id:
        raise ValueError(f"replied out of order: to call {reply.id}, when call {call_id} was next")
    given = reply.result, reply.refused, reply.unsupported, reply.error
    outcomes = [
        o for o, own in zip(_OUTCOMES, given, strict=True) if own is not None and own is not UNSET
    ]
    if reply.result is None and not outcomes:
        outcomes = ["result"]  # of the wrong form
    if len(outcomes) != 1:
        raise ValueError(f"sent a malformed reply: it needs exactly one of {', '.join(_OUTCOMES)}")
    if outcomes != ["result"]:
        return Answer(outcomes[0], {}, shortened(getattr(reply, outcomes[0])))
    operation = OPERATIONS[call.op]
    try:
        result = operation.load_result(reply.result, call.args)
    except ValueError as error:
        return Answer("error", {}, shortened(f"returned a malformed result: {error}"))
    for field in operation.results:
        if field.name not in result:
            return Answer("error", {}, f"returned a result without `{field.name}`")
    return Answer("result", result, shortened(reply.note) if reply.note else "")


def _convert(message: object, shape: type[_Shape], what: str) -> _Shape:
    try:
        return msgspec.convert(message, shape)
    except msgspec.ValidationError as error:
        raise ValueError(shortened(f"sent a malformed {what} ({error})")) from None
