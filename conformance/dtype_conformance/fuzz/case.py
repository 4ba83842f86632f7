"""A disagreement as a case that `--spec` accepts."""

import hashlib

import tomli_w

from dtype_conformance.fuzz.search import Disagreement
from dtype_conformance.planning.checks import Check
from dtype_conformance.session import Session
from dtype_spec.calls import Step, Values
from dtype_spec.operations import OPERATIONS


def case_text(found: Disagreement, session: Session) -> tuple[str, str]:
    """The case's id and its TOML."""
    check = found.outcome.check
    calls = [_call(probe.check, step, session) for probe, step in found.trial]
    case_id = f"fuzz/{check.rule_id}/{hashlib.sha256(repr(calls).encode()).hexdigest()[:8]}"
    why = "Found by `dtypeproof fuzz`. The expected values are the reference's."
    for options in check.either:
        others = ", ".join(map("=".join, options.items()))
        why += f" The rule also permits the answer under {others}."
    case = {"rule": check.rule_id, "why": why, "calls": calls}
    return case_id, tomli_w.dumps({"case": {case_id: case}})


def _call(check: Check, step: Step, session: Session) -> Values:
    call = session.options.complete(step.call) or step.call
    operation = OPERATIONS[call.op]
    entries = {"op": call.op} | operation.dump_args(call.args, "literal")
    entries.pop("profile", None)  # which is chosen on the command line
    if right := check.expectation(step._replace(call=call)).result:
        entries["expect"] = operation.dump_result(right, "literal")
    if step.refusal != "never":
        entries["refusal"] = step.refusal
    return entries
