"""A few lines that show a fault without dtypeproof, in the language of the implementation."""

import shlex
from typing import NamedTuple

import numpy as np

from dtype_conformance.display.console import printable
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.reproduction import c, python
from dtype_conformance.finding.reproduction.stand_ins import adapter_with_stand_ins
from dtype_conformance.judging.examples import example, simplest_input
from dtype_conformance.targets import protocol
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.worker import PROTOCOL_VERSION
from dtype_spec.calls import Answer, Call
from dtype_spec.operations import OPERATIONS

# Past this it is no longer a few lines to paste, and the command that reruns the check must do.
MAX_CHARACTERS = 20_000


class Reproduction(NamedTuple):
    language: str = ""
    text: str = ""


def reproduction(
    implementation: Implementation, seen: Observation, is_judged: bool
) -> Reproduction:
    """Lines that make this call and print its answer, with a comment on what is right."""
    call = seen.step.call
    place = None
    if OPERATIONS[call.op].elementwise and seen.answer.status == "result" and seen.wrong.size > 1:
        place = simplest_input(call, np.flatnonzero(seen.wrong))
    language, text = lines_for(implementation, call, seen.answer, place)
    if not text or len(text) > MAX_CHARACTERS:
        return Reproduction()
    shown = example(seen, is_judged)
    remarks = [f"expected: {shown.expected or 'any answer'}", f"got:      {shown.got}"]
    remarks += [f"note:     {shown.note}"] if shown.note else []
    if language == "c":
        comments = [f"/* {printable(remark).replace('*/', '* /')} */" for remark in remarks]
    else:
        comments = [f"# {printable(remark)}" for remark in remarks]
    return Reproduction(language, "\n".join([text, *comments]))


def lines_for(
    implementation: Implementation, call: Call, answer: Answer, place: int | None = None
) -> Reproduction:
    """Of a long answer, only the element at `place` is printed."""
    sent = implementation.as_sent(call)
    target = implementation.target if isinstance(implementation, Process) else None
    if target and target.kind == "command":
        messages = {"protocol": PROTOCOL_VERSION}, protocol.batch([sent], 0, "wire")
        lines = [protocol.json_line(message).decode().strip() for message in messages]
        return Reproduction(
            "sh", f"printf '%s\\n' {shlex.join(lines)} | {shlex.join(target.words)}"
        )
    if target and target.kind == "library":
        return Reproduction("c", c.program(target.name, sent, answer, place))
    adapter = None
    if target and target.kind == "builtin":
        if target.words == ("reference",):  # which is no library without us
            return Reproduction()
        adapter = adapter_with_stand_ins(target.words[0])
        if hasattr(adapter, "as_shell_command"):
            library = implementation.greeting.library
            return Reproduction("sh", adapter.as_shell_command(library, **sent.args))
    imports, body = python.calls(implementation, adapter, sent)
    is_answered = answer.status == "result"
    return Reproduction("python", python.script(imports, body, call, is_answered, place))
