"""What the engine is told of arithmetic."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Area, Conventions, Fuzzing
from dtype_conformance.areas.arithmetic import grids, inputs, position
from dtype_conformance.areas.casts import conventions, distance
from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation
from dtype_conformance.planning.grids import sample
from dtype_reference.dtypes import lookup
from dtype_spec.arrays import show_code
from dtype_spec.calls import Call
from dtype_spec.operations.arithmetic import ELEMENTWISE

_PROBED_KIND = {"rounding": "ordinary", "overflow": "overflow", "subnormals": "subnormal"}


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> Iterator[Call]:
    dtype = lookup(dtypes[0])
    for operator in ("multiply", "add", "divide", "subtract", "fma") if dtype.format else ():
        operands = inputs.of_kinds(operator, dtype, (_PROBED_KIND[option],))
        if operands.size:
            some = operands[:, sample(np.arange(operands.shape[1]), 128 * 128)]
            whole_tiles = some.take(np.arange(128 * 128), axis=1, mode="wrap")
            yield Call(op, {"operator": operator, "dtype": dtype.name, "operands": whole_tiles})


def _show_call(call: Call) -> str | None:
    """One column of operands as a formula, with any option that is not the usual one."""
    args = call.args
    if args["operands"].shape[1] != 1:
        return None
    operands = ", ".join(show_code(args["dtype"], int(code)) for code in args["operands"].flat)
    options = ELEMENTWISE.options
    unusual = [f", {o.name}={args[o.name]!r}" for o in options if args.get(o.name) in o.choices[1:]]
    return f"{args['operator']}({operands}) in {args['dtype']}{''.join(unusual)}"


def _describe(
    failures: list[Observation], _: list[Observation], what_came: str
) -> tuple[str, list[str]] | None:
    """The operator says more than the name of the operation does."""
    if any(seen.answer.status != "result" for seen in failures):
        return None
    operators = dict.fromkeys(f"`{seen.step.call.args['operator']}`" for seen in failures)
    names = listed(list(operators), most=4)
    if all(seen.expectation.condition for seen in failures):
        return f"gives two answers for the same operands of {names}, by their position", []
    return f"gives {what_came or 'wrong values'} from {names}", []


def _fuzzing() -> Fuzzing:
    from dtype_conformance.areas.arithmetic.fuzz import FUZZING

    return FUZZING


AREA = Area(
    families=grids.FAMILIES,
    has_inputs=grids.has_inputs,
    blank_calls=grids.blank_calls,
    conventions=Conventions(
        _probes, lambda _, dtypes: f"{dtypes[0]} arithmetic", conventions.CONVENTIONS.words
    ),
    conditions={("elementwise", "one-answer"): position.one_answer},
    show_call=_show_call,
    steps_off=distance.steps_off,
    describe=_describe,
    fuzzing=_fuzzing,
)
