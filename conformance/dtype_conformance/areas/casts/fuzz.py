"""Codes of the wide sources, and the operands of a scalar type."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.fuzz.arrays import MOST_ELEMENTS, counts, generators
from dtype_conformance.planning.grids import step
from dtype_reference import mshadow
from dtype_reference.dtypes import Array, lookup_any
from dtype_spec.calls import Call, Step
from dtype_spec.model import GridPoint


def topic_of(point: GridPoint) -> str | None:
    """`check` itself tries every code of a float of up to 16 bits."""
    if "source" not in point.args:
        return ""
    bits = lookup_any(point.args["source"]).bits
    return f" of {bits} bits" if bits > 16 else None


def simpler(point: GridPoint, call: Call) -> list[Call]:
    """The cast of one code, with each of its bits cleared in turn."""
    if "source" not in call.args:
        return []
    codes = call.args["codes"]
    code = int(codes[0])
    cleared = [code ^ 1 << bit for bit in range(code.bit_length()) if code >> bit & 1]
    alike = of_its_kinds(point, np.array(cleared, codes.dtype))
    return [Call(call.op, call.args | {"codes": np.array([other])}) for other in alike]


def of_its_kinds(point: GridPoint, codes: Array) -> Array:
    """The codes that this point's rule speaks of."""
    wanted = np.array([kind in (point.grid.inputs or KINDS) for kind in KINDS])
    return np.asarray(codes[wanted[classify(point.args["source"], point.args["target"], codes)]])


def _scattered(random: np.random.Generator, seeds: Array, bits: int, count: int) -> Array:
    """Seeds with noise in a run of their bits, so that some keep a tie and others an exponent."""
    ends = np.sort(random.integers(-bits // 4, bits + bits // 4, (2, count)).clip(0, bits), axis=0)
    low, high = np.uint64(1) << ends.astype(np.uint64)
    noise = random.integers(2**64, size=count, dtype=np.uint64) & (high - low)
    return np.asarray(random.choice(seeds, count) ^ noise.astype(seeds.dtype))


def _cast(draw: DrawFn, point: GridPoint) -> Step:
    source, bits = point.args["source"], lookup_any(point.args["source"]).bits
    seeds = inputs_of_kinds(source, point.args["target"], point.grid.inputs)
    if draw(st.integers(0, 2)):
        found = of_its_kinds(point, _scattered(draw(generators), seeds, bits, MOST_ELEMENTS))
        return step(point, codes=found[: MOST_ELEMENTS - draw(counts)])
    near_a_seed = st.builds(
        lambda index, move: (int(seeds[index]) + move) % 2**bits,
        st.integers(0, seeds.size - 1),
        st.integers(-(2**12), 2**12),
    )
    anywhere = st.integers(0, 2**bits - 1)
    if source in ("float32", "float64"):
        floats = st.floats(width=32 if bits == 32 else 64)
        anywhere |= floats.map(lambda number: int(np.array(number, source).view(seeds.dtype)))
    pattern = draw(st.lists(near_a_seed | anywhere, min_size=1, max_size=8))
    found = of_its_kinds(point, np.array(pattern, seeds.dtype))
    assume(found.size)
    return step(point, codes=np.resize(found, 1 + draw(counts)))


def _pairs(draw: DrawFn, point: GridPoint) -> Step:
    sides = point.args["left"], point.args["right"]
    operator = draw(st.sampled_from([*mshadow.ARITHMETIC, *mshadow.COMPARISONS]))
    random, count = draw(generators), draw(counts)
    a, b = (
        _scattered(random, boundary_codes(s, "bfloat16"), lookup_any(s).bits, count) for s in sides
    )
    return step(point, operator=operator, result=mshadow.result_type(operator, *sides), a=a, b=b)


_STRATEGIES: Strategies = {("cast", "boundaries"): _cast, ("binary_op", "pairs"): _pairs}
FUZZING = Fuzzing(_STRATEGIES, topic_of, simpler)
