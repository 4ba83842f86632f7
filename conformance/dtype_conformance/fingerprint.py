"""How a check fails, in a few characters that a baseline can hold it to."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from dtype_conformance.checks import Check
from dtype_conformance.judge import judged_form
from dtype_conformance.observations import Observation, part
from dtype_spec.operations import OPERATIONS


def fingerprint(check: Check, observations: list[Observation]) -> str:
    """A digest of what the check asks, and one of the wrong inputs with their answers."""
    return f"{_digest(_questions(check))}-{_digest(_wrong_answers(check, observations))}"


def asks_the_same(one: str, other: str) -> bool:
    """Whether two fingerprints are of one check, which a later release may give other inputs."""
    return one.partition("-")[0] == other.partition("-")[0]


def _questions(check: Check) -> Iterator[object]:
    yield check.rule.bits, check.either
    for step in check.steps():
        operation = OPERATIONS[step.call.op]
        yield operation.dump_args(step.call.args, "wire"), step.pieces, step.refusal
        yield step.expect and operation.dump_result(step.expect, "wire")


def _wrong_answers(check: Check, observations: list[Observation]) -> Iterator[object]:
    for step, answer, wrong in observations:
        if not wrong.any():
            continue
        call, operation, result = step.call, OPERATIONS[step.call.op], answer.result
        if operation.elementwise and result:
            call = part(call, wrong)
            result = {name: array[wrong] for name, array in result.items()}
        yield operation.dump_args(call.args, "wire"), answer.status
        if answer.status == "error":
            # "raised KeyError" or "wrote past the end of `out`": what follows may hold an address.
            yield re.split(r"[:0-9]", answer.message)[0]
        for field in operation.results:
            if field.name in result and field.name in (step.expect or result):
                yield judged_form(field, call, result[field.name], check.rule.bits)


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in parts:
        digest.update(repr(item).encode())
    return digest.hexdigest()[:8]
