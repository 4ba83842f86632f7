"""Any input near a boundary, which must come back as one of its neighbours."""

import numpy as np
from hypothesis import assume
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.areas.stochastic.grids import random_values
from dtype_conformance.areas.stochastic.inputs import BETWEEN
from dtype_conformance.fuzz.arrays import counts, generators
from dtype_conformance.planning.grids import step
from dtype_reference.dtypes import format_of, lookup
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint


def _between(draw: DrawFn, point: GridPoint) -> Step:
    source, target = point.args["source"], point.args["target"]
    random, seeds = draw(generators), inputs_of_kinds(source, target, BETWEEN)
    mantissas = random.integers(2 ** format_of(lookup(source)).mantissa_bits, size=1 + draw(counts))
    codes = random.choice(seeds, mantissas.size) ^ mantissas.astype(seeds.dtype)
    codes = codes[np.isin(classify(source, target, codes), [KINDS.index(k) for k in BETWEEN])]
    assume(codes.size)
    if "random_bits" in point.args:
        noise = random.integers(random_values(point), size=codes.size)
        return step(point, codes=codes, random=noise)
    return step(point, codes=codes)


_STRATEGIES: Strategies = {
    ("stochastic_cast", "boundaries"): _between,
    ("stochastic_cast_from_bits", "every-kind"): _between,
}
FUZZING = Fuzzing(_STRATEGIES)
