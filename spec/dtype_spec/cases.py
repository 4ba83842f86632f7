"""From the table of a case to its steps."""

from functools import partial
from typing import Any

import msgspec

from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import Codes
from dtype_spec.calls import Call, Operation, Refusal, Step, Values
from dtype_spec.entries import (
    is_builtin,
    operation_named,
    require_dtypes,
    require_known,
    with_layout,
)
from dtype_spec.model import Case, Spec
from dtype_spec.profiles import Profile
from dtype_spec.schema import (
    CaseTable,
)


def load_case(spec: Spec, case_id: str, table: CaseTable) -> None:
    require_known("rule", table.rule, spec.rules)
    outline = [_outline(raw) for raw in table.calls]
    case = Case(table.rule, table.why, outline, partial(_load_steps, spec, table))
    spec.cases[case_id] = case
    if not is_builtin(spec, "case", case_id):
        case.steps = case.load_steps()


def _outline(raw: dict[str, Any]) -> Call:
    operation = operation_named(raw.get("op", ""))
    named = {key: raw[key] for key in ("layout", "format") if key in raw}
    return Call(operation.name, operation.with_dtypes(operation.dtypes(raw)) | named)


def _load_steps(spec: Spec, table: CaseTable) -> list[Step]:
    rule = spec.rules[table.rule]
    needs_no_value = rule.open or bool(rule.condition)
    steps = [_load_step(with_layout(spec, raw), needs_no_value) for raw in table.calls]
    profiles = [spec.profiles[name] for name in rule.profiles]
    return [_with_assumptions(step, profiles) for step in steps]


def _with_assumptions(step: Step, profiles: list[Profile]) -> Step:
    """A case holds under each convention that a profile which states its rule permits."""
    assumes: dict[str, tuple[str, ...]] = {}
    for profile in profiles:
        for option, choices in profile.permitted(*step.call).items():
            if option not in step.call.args:
                assumes[option] = assumes.get(option, ()) + choices
    return step._replace(assumes=assumes)


def _load_step(raw: dict[str, Any], needs_no_value: bool) -> Step:
    operation = operation_named(raw.pop("op", ""))
    expect = raw.pop("expect", None)
    refusal: Refusal = msgspec.convert(raw.pop("refusal", "never"), Refusal)
    if (expect in (None, {})) != (refusal == "required") and not needs_no_value:
        raise ValueError('a call needs either `expect` or `refusal = "required"`')
    for field in operation.arguments:
        if field.name not in raw:
            raise ValueError(f"`{operation.name}` needs `{field.name}`")
    args = operation.load_args(raw)
    if expect is None:
        return Step(Call(operation.name, args), {}, refusal)
    result = operation.load_result(expect, args)
    _check_arrays(operation, args, result)
    return Step(Call(operation.name, args), result, refusal)


def _check_arrays(operation: Operation, args: Values, result: Values) -> None:
    require_dtypes(operation, args)
    for fields, values in (operation.arguments, args), (operation.results, result):
        for field in fields:
            if type(field.type) is Codes and field.name in values:
                dtype = lookup_any(field.dtype(args))
                if (values[field.name] >> dtype.bits).any():
                    raise ValueError(f"`{field.name}` has a code too wide for {dtype.name}")
    if operation.elementwise:
        arrays = [*(args[name] for name in operation.elementwise), *result.values()]
        if len({array.shape[-1] for array in arrays}) > 1:
            raise ValueError("its inputs and `expect` differ in length")
