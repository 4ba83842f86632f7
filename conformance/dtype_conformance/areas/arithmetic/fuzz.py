"""Any operands of a grid's kinds, where `check` cannot try them all."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.arithmetic import inputs
from dtype_conformance.fuzz.arrays import MOST_ELEMENTS, counts, generators
from dtype_conformance.planning.grids import step
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def _operands(draw: DrawFn, point: GridPoint) -> Array:
    """Hard operands, with noise in some of their low bits."""
    operator, dtype = point.args["operator"], lookup(point.args["dtype"])
    random = draw(generators)
    seeds = random.choice(
        inputs.of_kinds(operator, dtype, point.grid.inputs), MOST_ELEMENTS, axis=1
    )
    noisy_bits = random.integers(dtype.bits, size=seeds.shape, endpoint=True)
    operands = seeds ^ random.integers(2**noisy_bits).astype(seeds.dtype)
    kinds = inputs.classify(operator, dtype, operands)
    return inputs.keep_kinds(operands, kinds, point.grid.inputs)


def _hard(draw: DrawFn, point: GridPoint) -> Step:
    operands = _operands(draw, point)
    assume(operands.size)
    return step(point, operands=operands[:, : MOST_ELEMENTS - draw(counts)])


def _positions(draw: DrawFn, point: GridPoint) -> Step:
    few = _operands(draw, point)[:, : draw(st.integers(1, 16))]
    assume(few.size)
    return step(point, operands=few.take(np.arange(2 + draw(counts)), axis=1, mode="wrap"))


def _topic(point: GridPoint) -> str | None:
    dtype = lookup(point.args["dtype"])
    is_exhausted = point.grid.family == "hard" and inputs.is_exhausted(
        point.args["operator"], dtype
    )
    return None if is_exhausted or dtype.kind == "bool" else ""


_STRATEGIES: Strategies = {("elementwise", "hard"): _hard, ("elementwise", "positions"): _positions}
FUZZING = Fuzzing(_STRATEGIES, _topic)
