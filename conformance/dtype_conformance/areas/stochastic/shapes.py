"""The families' inputs in the shapes that kernels take.

A family draws each input in one long run, which hides a lane that reads its neighbour's input.
Here they come in no order. A layer keeps short runs, so that it is quick to judge.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from dtype_conformance.areas.stochastic.grids import INPUTS, at_units, inputs_of, random_values
from dtype_conformance.areas.stochastic.inputs import in_step, near_one
from dtype_conformance.areas.stochastic.sharing import LONG_RUN, Turn
from dtype_conformance.planning.grids import SHORT_LENGTHS, step
from dtype_conformance.planning.shapes import LARGE_SHAPES, gathered, lengths, order
from dtype_reference.dtypes import Array
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_RUN_IN_A_LAYER = 64
_ODDS = "positive", "negative", "subnormal", "carry-and-top", "small-fractions"


def in_shape(point: GridPoint) -> Iterator[Step]:
    family = point.grid.family
    if family == "every-random":
        return _every_random(point)
    if point.grid.op != "stochastic_cast" or family not in INPUTS:
        raise ValueError(f"the family `{family}` has no `shapes`")
    if family == "halves":
        return _halves(point)
    return _odds(point) if family in _ODDS else _in_no_order(point)


def _places(point: GridPoint, call: int, pool_size: int, count: int) -> Array:
    """`count` indices into a pool. A layer's runs have an odd length, to start in any lane."""
    run = _RUN_IN_A_LAYER - 1 if point.shape in LARGE_SHAPES else 1
    return order(f"{point.shape} {call}", pool_size, count // run + 1).repeat(run)[-count:]


def _in_no_order(point: GridPoint) -> Iterator[Step]:
    """No family has a short call, so those come with the ragged ones."""
    pool = inputs_of(point).codes
    counts = lengths(point.shape)
    if point.shape == "ragged":
        counts = [*SHORT_LENGTHS, *counts]
    for call, count in enumerate(counts if pool.size else ()):
        places = _places(point, call, pool.size, count)
        yield gathered(step(point, codes=pool), places, ["codes"])


def _odds(point: GridPoint) -> Iterator[Step]:
    """A long run of the first input, which is halfway, shows whether the odds can be judged."""
    pool = inputs_of(point).codes
    for call, count in enumerate(lengths(point.shape) if pool.size else ()):
        mixed = pool[_places(point, call, pool.size, count)]
        yield step(point, codes=np.concatenate([pool[:1].repeat(LONG_RUN), mixed]))


def _halves(point: GridPoint) -> Iterator[Step]:
    """One halfway input throughout, so that every element and every call can be compared."""
    source, target = point.args["source"], point.args["target"]
    half = in_step(source, target, near_one(target), [0.5])
    turn = None
    for count in lengths(point.shape) if half.size else ():
        turn = Turn(earlier=turn)
        yield step(point, codes=half.repeat(count), turn=turn)


def _every_random(point: GridPoint) -> Iterator[Step]:
    """Each input under every value of the random bits, once or more, in no order."""
    source, target, size = point.args["source"], point.args["target"], random_values(point)
    pool = at_units(point, [size // 4 + 0.5, size / 2, size - 1, 0.5, 1.5, 0.75, size - 0.5])
    exact = in_step(source, target, near_one(target), [0])
    run = min(_RUN_IN_A_LAYER, size) if point.shape in LARGE_SHAPES else 1
    for call, count in enumerate(lengths(point.shape) if pool.size else ()):
        rounds, spare = divmod(max(count, 2 * size), size)
        # Piece p is one of a round's pieces, each of `run` random values.
        pieces = _permutation(call, rounds * size // run)
        own_rounds, own_pieces = np.divmod(pieces, size // run)
        codes = np.resize(pool, rounds)[own_rounds].repeat(run)
        random = _permutation(call, size).reshape(-1, run)[own_pieces].ravel()
        # What is no whole round comes first, so that the elements of the tail are counted.
        yield step(
            point,
            codes=np.concatenate([np.resize(exact, spare), codes]),
            random=np.concatenate([np.zeros(spare, np.int64), random]),
        )


@lru_cache(maxsize=16)
def _permutation(seed: int, count: int) -> Array:
    keys = order(f"permutation {seed}", 2**31, count)
    return np.argsort(keys, kind="stable").astype(np.int64)
