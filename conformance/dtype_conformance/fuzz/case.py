"""A disagreement as a case that `--spec` accepts."""

import hashlib
import json

from dtype_conformance.conventions import Conventions
from dtype_conformance.fuzz.search import Disagreement
from dtype_conformance.oracle import right_answer
from dtype_spec.calls import Field, Values
from dtype_spec.kinds import CODES, REAL, REALS
from dtype_spec.model import Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.operations.casts import PROFILE


def case_text(found: Disagreement, conventions: Conventions) -> tuple[str, str]:
    """The case's id and its TOML."""
    check = found.outcome.check
    calls = "".join(f"    {_call(made, conventions)},\n" for _, made in found.trial)
    case_id = f"fuzz/{check.rule_id}/{hashlib.sha256(calls.encode()).hexdigest()[:8]}"
    why = "Found by `dtypeproof fuzz`. The expected values are the reference's."
    for options in check.either:
        why += (
            f" The rule also permits the answer under {', '.join(map('='.join, options.items()))}."
        )
    heading = f'[case."{case_id}"]\nrule = "{check.rule_id}"\nwhy = {json.dumps(why)}\n'
    return case_id, f"{heading}calls = [\n{calls}]"


def _call(made: Step, conventions: Conventions) -> str:
    call = conventions.complete(made.call) or made.call
    operation, right = OPERATIONS[call.op], right_answer(call)
    # The profile is chosen on the command line.
    fields = tuple(field for field in operation.parameters.values() if field is not PROFILE)
    entries = {"op": json.dumps(call.op)} | _entries(fields, call.args)
    if right.status == "result":
        results = _entries(operation.results, right.result)
        entries["expect"] = _table(results) if len(results) > 1 else results.popitem()[1]
    refusal = made.refusal if right.status == "result" else "required"
    return _table(entries | ({} if refusal == "never" else {"refusal": json.dumps(refusal)}))


def _entries(fields: tuple[Field, ...], values: Values) -> dict[str, str]:
    return {f.name: _value(f, f.kind.literal(values[f.name])) for f in fields if f.name in values}


def _value(field: Field, literal: object) -> str:
    if isinstance(literal, list):
        return f"[{', '.join(_value(field, item) for item in literal)}]"
    return f"0x{literal:X}" if field.kind in (CODES, REAL, REALS) else json.dumps(literal)


def _table(entries: dict[str, str]) -> str:
    return "{ " + ", ".join(f"{key} = {value}" for key, value in entries.items()) + " }"
