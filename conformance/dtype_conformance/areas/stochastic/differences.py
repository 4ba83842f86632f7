"""Which input of a long call moved."""

from dtype_conformance.areas.stochastic.conditions import first_breach, stray
from dtype_conformance.judging.expectation import Expectation
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str:
    return first_breach((stray,), expectation.step.call.args, got) or ""
