"""A few lines that show a fault without dtypeproof, in the language of the implementation."""

import shlex
from typing import NamedTuple

import numpy as np

from dtype_conformance.display.console import printable
from dtype_conformance.expectation import Observation
from dtype_conformance.finding.reproduction import c, files, python
from dtype_conformance.finding.reproduction.limit import MAX_CHARACTERS, TooLongError
from dtype_conformance.finding.reproduction.stand_ins import adapter_with_stand_ins
from dtype_conformance.judging.examples import example, simplest_input
from dtype_conformance.judging.mismatch import mismatch
from dtype_conformance.targets import protocol
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.worker import PROTOCOL_VERSION
from dtype_spec.calls import Answer, Call
from dtype_spec.operations import OPERATIONS

_MOST_PRINTED = 1000
_EARLIER = "the fault did not show without the first of these two calls"
_UNTRIED = "this was not tried in a fresh process, so the fault may need an earlier call"


class Reproduction(NamedTuple):
    language: str = ""
    text: str = ""


def reproduction(
    implementation: Implementation, seen: Observation, is_judged: bool, earlier: Call | None
) -> Reproduction:
    """Lines that make this call and print its answer, with a comment on what is right."""
    call = seen.step.call
    place = _first_wrong_of_a_large_matrix(seen)
    if OPERATIONS[call.op].elementwise and seen.answer.status == "result" and seen.wrong.size > 1:
        breach = seen.expectation.breach(seen.answer)
        if not (breach and breach.consistent):  # no one element shows that answers disagree
            place = simplest_input(call, np.flatnonzero(seen.wrong))
    language, text = lines_for(implementation, call, seen.answer, place, earlier)
    if not text:
        return Reproduction()
    shown = example(seen, is_judged)
    remarks = [f"expected: {shown.expected or 'any answer'}", f"got:      {shown.got}"]
    remarks += [f"note:     {shown.note}"] if shown.note else []
    if earlier:
        remarks.append(f"note:     {_EARLIER}")
    if not isinstance(implementation, Process):
        remarks.append(f"note:     {_UNTRIED}")
    if language == "c":
        comments = [f"/* {printable(remark).replace('*/', '* /')} */" for remark in remarks]
    else:
        comments = [f"# {printable(remark)}" for remark in remarks]
    return Reproduction(language, "\n".join([text, *comments]))


def _first_wrong_of_a_large_matrix(seen: Observation) -> int | None:
    """NumPy prints only the corners of such a matrix."""
    own = mismatch(seen) if len(OPERATIONS[seen.step.call.op].results) == 1 else None
    is_large = own is not None and own.got.ndim == 2 and own.got.size > _MOST_PRINTED
    return int(own.wrong.argmax()) if own and is_large else None


def lines_for(
    implementation: Implementation,
    call: Call,
    answer: Answer,
    place: int | None = None,
    earlier: Call | None = None,
) -> Reproduction:
    """Of a long answer, only the element at `place` is printed. Empty if they would be too long."""
    calls = [earlier, call] if earlier else [call]
    try:
        language, text = _lines(implementation, files.with_paths(calls), answer, place)
        lines = Reproduction(language, text and files.with_files(language, text, calls))
    except TooLongError:
        return Reproduction()
    return lines if len(lines.text) <= MAX_CHARACTERS else Reproduction()


def _lines(
    implementation: Implementation, calls: list[Call], answer: Answer, place: int | None
) -> Reproduction:
    """`answer` is that of the last call."""
    sent = [implementation.as_sent(call) for call in calls]
    target = implementation.target if isinstance(implementation, Process) else None
    if target and target.kind == "command":
        messages = {"protocol": PROTOCOL_VERSION}, protocol.batch(sent, 0, "wire")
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
        if hasattr(adapter, "as_shell_command"):  # a process for each call, and so no state
            library = implementation.greeting.library
            return Reproduction("sh", adapter.as_shell_command(library, **sent[-1].args))
    parts = [python.calls(implementation, adapter, call) for call in sent]
    imports = [line for own_imports, _ in parts for line in own_imports]
    bodies = [python.with_inputs(body, call) for (_, body), call in zip(parts, calls, strict=True)]
    is_answered = answer.status == "result"
    script = python.script(imports, "\n\n".join(bodies), calls[-1], is_answered, place)
    return Reproduction("python", script)
