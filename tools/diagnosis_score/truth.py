"""Whether a name is right, judged from the planted code and on inputs that no diagnosis saw."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from tools.diagnosis_score.planted import FAULTS, Planted, adapter_of

from dtype_conformance.areas.casts.input_kinds import classify
from dtype_conformance.expectation import right_answer
from dtype_conformance.finding.grouping import Cause
from dtype_conformance.planning.checks import Check
from dtype_conformance.session import Session
from dtype_conformance.targets.pieces import ask_steps
from dtype_mutations.diagnosis.faults import Ask, Fault, ask_with_faults
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Call, Step


class Truth:
    def __init__(self, planted: Planted, session: Session, checks: list[Check]) -> None:
        self._planted = planted
        self._ask: Ask = session.implementation.ask
        self._session = session
        self._checks = [check for check in checks if session.profile.judges(check.rule_id)]

    def faults_named(self, cause: Cause) -> set[Fault]:
        """The planted faults that the cause names, by their own id or by a twin's."""
        if exact := {fault for fault in self._planted.faults if fault.id == cause.fault}:
            return exact
        for form in _forms(cause):
            for fault in self._planted.faults:
                if self._are_twins(form, _ask_of(fault)):
                    return {fault}
            if self._are_twins(form, self._ask):  # one known fault can be the sum of two
                return set(self._planted.faults)
        return set()

    def is_true(self, cause: Cause) -> bool:
        """Whether the implementation, whose fault is not listed, does what the name says.

        In the operations and dtypes of the cause, it gives each wrong answer that the named fault
        gives. In their other dtypes, the two never go wrong in different ways.
        """
        said_of = {(c.ops[0], c.dtypes) for c in self._checks if c.id in cause.observations}
        ops = {op for op, _ in said_of}
        checks = [check for check in self._checks if check.ops[0] in ops]

        def holds(form: Ask) -> bool:
            for check, step in self._steps(checks):
                refutes = _differences(check, step, form, _right)
                if refutes.any():
                    refutes &= _differences(check, step, form, self._ask)
                if refutes.any() and (check.ops[0], check.dtypes) not in said_of:
                    refutes &= _differences(check, step, self._ask, _right)
                if refutes.any():
                    return False
            return True

        return any(map(holds, _forms(cause)))

    def _are_twins(self, one: Ask, other: Ask) -> bool:
        return not any(_differences(*each, one, other).any() for each in self._steps(self._checks))

    def _steps(self, checks: Sequence[Check]) -> Iterator[tuple[Check, Step]]:
        """Each step of the checks, and of a grid each step again with new data."""
        random = np.random.default_rng(0)
        for check in checks:
            steps, _ = self._session.options.plan(check)
            for step in steps:
                yield check, step
                if check.is_grid:
                    yield check, Step(_with_new_data(step.call, random))


def _forms(cause: Cause) -> list[Ask]:
    return [_ask_of(fault) for fault in FAULTS if fault.id == cause.fault]


def _ask_of(fault: Fault) -> Ask:
    return partial(ask_with_faults, (fault,), partial(map, adapter_of(fault).answer))


_right: Ask = partial(map, right_answer)


def _differences(check: Check, step: Step, one: Ask, other: Ask) -> Array:
    ours, theirs = (list(ask_steps(ask, [step]))[-1][1] for ask in (one, other))
    return check.expectation(step).differences(ours, theirs)


def _with_new_data(call: Call, random: np.random.Generator) -> Call:
    if call.op == "cast" and call.args["codes"].size:
        source, target, codes = (call.args[name] for name in ("source", "target", "codes"))
        old = random.choice(codes, 2000 + random.integers(16))
        noisy_bits = random.integers(0, lookup(source).bits, old.size, np.uint64)
        noise = random.integers(0, 1 << noisy_bits, dtype=np.uint64).astype(old.dtype)
        new = old if source == "bool" else old ^ noise
        # An input of another kind may be one of which the check's rule says nothing.
        same_kind = classify(source, target, new) == classify(source, target, old)
        return Call("cast", call.args | {"codes": np.where(same_kind, new, old)})
    return Call(call.op, {name: _shuffled(value, random) for name, value in call.args.items()})


def _shuffled(value: Any, random: np.random.Generator) -> Any:
    if isinstance(value, bytes):
        return random.permutation(np.frombuffer(value, np.uint8).copy()).tobytes()
    return random.permutation(value) if isinstance(value, np.ndarray) else value
