"""What the engine is told of arithmetic."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Area, Conventions, Fuzzing
from dtype_conformance.areas.arithmetic import grids, inputs
from dtype_conformance.areas.casts import conventions, distance
from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Breach, Observation
from dtype_conformance.planning.grids import sample
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS

_PROBED_KIND = {"rounding": "ordinary", "overflow": "overflow", "subnormals": "subnormal"}


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> Iterator[Call]:
    dtype = lookup(dtypes[0])
    for operator in ("multiply", "add", "divide", "subtract", "fma") if dtype.format else ():
        operands = inputs.of_kinds(operator, dtype, (_PROBED_KIND[option],))
        if operands.size:
            some = operands[:, sample(np.arange(operands.shape[1]), 128 * 128)]
            whole_tiles = some.take(np.arange(128 * 128), axis=1, mode="wrap")
            yield Call(op, {"operator": operator, "dtype": dtype.name, "operands": whole_tiles})


def _one_answer(args: Values, result: Values) -> Breach | None:
    """Each column of operands gets the answer that it got where it first came."""
    [field] = OPERATIONS["elementwise"].results
    operands, codes = args["operands"], result["codes"]
    keys = np.ravel_multi_index(operands, [2**16] * len(operands))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    earlier = codes[firsts[which]]
    wrong = field.type.differs(earlier, codes, field.dtype(args))
    if args["operator"] in ("minimum", "maximum") and wrong.any():  # either zero will do
        one, other = (read(lookup(args["dtype"]), own) for own in (earlier, codes))
        wrong &= ((one.significand | other.significand) != 0) | one.nan | other.nan
    if not wrong.any():
        return None
    note = "the same operands got the expected answer at another position, and either may be right"
    kind = "the same operands get two answers"
    return Breach(kind, note, wrong, consistent={"codes": earlier})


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
    blank_calls=grids.blank_calls,
    conventions=Conventions(
        _probes, lambda _, dtypes: f"{dtypes[0]} arithmetic", conventions.CONVENTIONS.words
    ),
    conditions={("elementwise", "one-answer"): _one_answer},
    steps_off=distance.steps_off,
    describe=_describe,
    fuzzing=_fuzzing,
)
