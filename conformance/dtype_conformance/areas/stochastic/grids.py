"""Families of inputs. Each makes one call, so that a failure is counted alike in every run."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.stochastic import inputs
from dtype_conformance.areas.stochastic.inputs import Inputs, in_step, last_in_binade, near_one
from dtype_conformance.planning.grids import step
from dtype_conformance.planning.shapes import lengths, order
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.model import GridPoint

INPUTS: dict[str, Callable[[str, str], Inputs]] = {
    "exact": inputs.exact,
    "nan": inputs.nan,
    "boundaries": inputs.boundaries,
    "carry": inputs.carry,
    "top": inputs.top,
    "halves": inputs.halves,
    "positive": inputs.positive,
    "negative": inputs.negative,
    "subnormal": inputs.subnormal,
    "carry-and-top": inputs.carry_and_top,
    "small-fractions": inputs.small_fractions,
}
_MOST_ENUMERATED = 2**18


def inputs_of(point: GridPoint) -> Inputs:
    return INPUTS[point.grid.family](point.args["source"], point.args["target"])


def _in_runs(point: GridPoint) -> Iterator[Step]:
    codes, draws = inputs_of(point)

    def repeated(values: Values) -> Values:
        return {"codes": np.repeat(values["codes"], draws)}

    if codes.size:
        small = {"codes": codes}
        large = repeated(small)
        # Only a rule that has one right answer, as for an exact value, asks the pool.
        yield step(point, **large)._replace(pool=Pool(small, large, repeated))


def random_values(point: GridPoint) -> int:
    """How many values the random bits have."""
    if not 1 <= point.args["random_bits"] <= 16:
        raise ValueError("`random_bits` can be enumerated from 1 to 16")
    return int(2 ** point.args["random_bits"])


def at_units(point: GridPoint, units: Sequence[float]) -> Array:
    """Codes in several steps, at so many units of the last random bit from each step's start."""
    source, target = point.args["source"], point.args["target"]
    fractions = list(dict.fromkeys(unit / random_values(point) for unit in units))
    usual = near_one(target)
    return np.concatenate(
        [
            in_step(source, target, usual, fractions),
            in_step(source, target, usual, fractions, sign=-1),
            in_step(source, target, [last_in_binade(target, usual), 0], fractions),
        ]
    )


def _every_random(point: GridPoint) -> Iterator[Step]:
    """Each input under every value of the random bits. The first few tell the variants apart."""
    size = random_values(point)
    units = [0, 1, size - 0.5, 0.5, 1.5, 0.25, 0.75, 1.25, size / 2, size / 2 + 0.5, size - 1]
    codes = at_units(point, units)[: _MOST_ENUMERATED // size + 3]
    if codes.size:
        yield step(point, codes=np.repeat(codes, size), random=np.tile(np.arange(size), codes.size))


def _under_any_random(point: GridPoint, pool: Array) -> Iterator[Step]:
    """Each code under the least random value, the greatest and others, in one aligned call."""
    if pool.size:
        [count], size = lengths("aligned"), random_values(point)
        places, choices = np.divmod(order("codes", 4 * pool.size, count), 4)
        random = order("random", size, count).astype(np.int64)
        random[choices == 0] = 0
        random[choices == 1] = size - 1
        yield step(point, codes=pool[places], random=random)


def _every_kind(point: GridPoint) -> Iterator[Step]:
    return _under_any_random(
        point, inputs.of_every_kind(point.args["source"], point.args["target"])
    )


def _nan_from_bits(point: GridPoint) -> Iterator[Step]:
    return _under_any_random(point, inputs_of(point).codes)


def _zeros(point: GridPoint, length: int) -> Values:
    args = {"codes": np.zeros(length, code_type(lookup(point.args["source"])))}
    if "random_bits" in point.args:
        args["random"] = np.zeros(length, np.int64)
    return args


def _empty(point: GridPoint) -> Iterator[Step]:
    """An empty array, and then one zero, which shows that the dtypes are supported at all."""
    return (step(point, **_zeros(point, length)) for length in (0, 1))


def blank_calls(point: GridPoint) -> Iterator[Values]:
    return (_zeros(point, length) for length in (1, 2**16))


FAMILIES: Families = {
    **{("stochastic_cast", family): _in_runs for family in INPUTS},
    ("stochastic_cast", "empty"): _empty,
    ("stochastic_cast_from_bits", "every-random"): _every_random,
    ("stochastic_cast_from_bits", "every-kind"): _every_kind,
    ("stochastic_cast_from_bits", "nan"): _nan_from_bits,
    ("stochastic_cast_from_bits", "empty"): _empty,
}
