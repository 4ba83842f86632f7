"""Tell by which recipe a kernel requantises. One call sets all the known ones apart."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Ask, Conventions
from dtype_conformance.areas.integer_matmul import grids
from dtype_conformance.areas.integer_matmul.inputs import middle
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.conventions import NONE_KNOWN
from dtype_conformance.planning.shapes import TILE
from dtype_reference.integer_matmuls.rescaling import MULTIPLIER_BITS, RECIPES
from dtype_spec.calls import Call
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS
from dtype_spec.schema import Grid

_OPTION = "requantization"
_WORDS = {
    "float64": "float64 (ties to even)",
    "float32": "float32 (ties to even)",
    "float64-away": "float64-away (ties away from zero)",
    "once": "once (fixed point, ties up)",
    "twice": "twice (fixed point, as gemmlowp)",
    "twice-up": "twice-up (fixed point, ties up both times)",
}


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> Iterator[Call]:
    """A short call, and then one in whole tiles."""
    named = OPERATIONS[op].with_dtypes(dtypes)
    if op == "rescale":
        shift = MULTIPLIER_BITS - 1 + grids.NEAR_TIES_SHIFT
        named |= {"multiplier": 2**30, "shift": shift, "zero_point": middle(*dtypes)}
        for count in grids.NEAR_TIES.size, TILE**2:
            yield Call(op, named | {"sums": np.resize(grids.NEAR_TIES, count)})
        return
    for shape in "", "aligned":
        point = GridPoint("", Grid("", op, "near-ties", args=named), (), shape)
        yield next(grids.products(point)).call


def _subject(option: str, dtypes: tuple[str, ...]) -> str:
    return " by ".join(dtypes) if len(dtypes) > 1 else f"int32 to {dtypes[0]}"


def _measure(bare: Call, ask: Ask) -> dict[str, str] | None:
    """So that a report names the recipe even where the profile permits any."""
    if _OPTION not in bare.args:
        return None
    dtypes = OPERATIONS[bare.op].dtypes(bare.args)
    for probe in _probes(bare.op, _OPTION, dtypes):
        args = bare.args | probe.args
        answer = ask(Call(bare.op, args))
        if answer.status == "result":
            return {
                f"{_subject(_OPTION, dtypes)} {_OPTION}": _recipe(probe, answer.result["values"])
            }
    return None


def _recipe(probe: Call, values: np.ndarray) -> str:
    for recipe in RECIPES:
        right = right_answer(Call(probe.op, probe.args | {_OPTION: recipe}))
        if np.array_equal(right.result.get("values", ()), values):
            return _WORDS[recipe]
    return NONE_KNOWN


CONVENTIONS = Conventions(_probes, _subject, _WORDS, measure=_measure)
