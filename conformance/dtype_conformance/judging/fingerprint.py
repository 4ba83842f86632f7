"""How a check fails, in a few characters that a baseline can hold it to."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from dtype_conformance.expectation import Observation
from dtype_conformance.judging.estimates import estimate_of
from dtype_conformance.planning.checks import Check
from dtype_conformance.targets.pieces import part, part_of_result
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS


def fingerprint(check: Check, faults: list[Observation]) -> str:
    """A digest of what the check asks, and one of the wrong inputs with their answers.

    Random answers have no digest of their own, so the size of their fault follows.
    """
    halves = _questions(check), _wrong_answers(faults)
    # `repr` takes seconds for a layer, but the baselines of other checks hold what it gives.
    digests = "-".join(_digest(_leaves(half) if check.shape else half) for half in halves)
    estimate = estimate_of(faults)
    return f"{digests}; {estimate}" if estimate else digests


def _questions(check: Check) -> Iterator[object]:
    yield check.rule.bits, check.rule.condition, check.either
    for step in check.steps():
        yield from _arguments(step.call)
        yield step.pieces, step.refusal
        yield step.expect and OPERATIONS[step.call.op].dump_result(step.expect, "wire")


def _wrong_answers(faults: list[Observation]) -> Iterator[object]:
    for expectation, answer, wrong in faults:
        call, result = expectation.step.call, answer.result
        if OPERATIONS[call.op].elementwise and result and not wrong.all():
            call, result = part(call, wrong), part_of_result(result, wrong)
        yield from _arguments(call)
        if OPERATIONS[call.op].is_random and result:
            # The answers vary, but not the kind of their breach.
            breach = expectation.breach(answer)
            yield breach.kind if breach else ""
            continue
        yield answer.status, expectation.canonical(result)
        if answer.status == "error":
            # "raised KeyError" or "wrote past the end of `out`": what follows may hold an address.
            yield re.split(r"[:0-9]", answer.message)[0]


def _arguments(call: Call) -> Iterable[object]:
    """Not an option at its default, as a later release may add one."""
    operation = OPERATIONS[call.op]
    at_default = {o.name for o in operation.options if call.args.get(o.name) == o.default}
    dumped = operation.dump_args(call.args, "binary")
    return [value for name, value in dumped.items() if name not in at_default]


def _leaves(parts: Iterable[object]) -> Iterator[object]:
    for item in parts:
        if isinstance(item, dict | list | tuple):
            yield from _leaves(item.values() if isinstance(item, dict) else item)
        else:
            yield item.encode() if isinstance(item, str) else item


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in parts:
        digest.update(item if isinstance(item, bytes) else repr(item).encode())
    return digest.hexdigest()[:8]
