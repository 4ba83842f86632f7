"""Judge a large encoding by its distinct blocks.

A gathered matrix repeats a few blocks, and an encoder mostly repeats its answer to each. A
condition on single blocks then holds of the matrix if it holds of one of each.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.expectation import Breach, Condition
from dtype_conformance.planning.grids import noise_words
from dtype_conformance.planning.shapes import TILE
from dtype_reference import nbytes
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

Conditions = Mapping[tuple[str, str], Condition]

# The conditions to which it makes no difference how often a block and its answer come.
_OF_SINGLE_BLOCKS = "finite", "nearest", "error", "zeros", "independent"


def skipping_repeats(conditions: Conditions) -> Conditions:
    return {
        (op, name): partial(_judged, condition) if name in _OF_SINGLE_BLOCKS else condition
        for (op, name), condition in conditions.items()
    }


def _judged(condition: Condition, args: Values, got: Values) -> Breach | None:
    """A breach is sought again in the whole matrix, so that it names its true place."""
    distinct = _distinct(args, got)
    if distinct and condition(*distinct) is None:
        return None
    return condition(args, got)


def _distinct(args: Values, got: Values) -> tuple[Values, Values] | None:
    """A call and its answer with a row for each distinct block, unless it is small or malformed."""
    reals, size = args["reals"], block_size(args["dtype"])
    if reals.size < TILE**2 or reals.shape[-1] % size:
        return None
    blocks = reals.reshape(-1, size)
    answers = _by_block(args, got)
    if answers is None:
        return None
    kept = ~_is_a_repeat(blocks, list(answers.values()))
    answers = {name: array[kept] for name, array in answers.items()}
    if "data" in answers:
        answers["data"] = answers["data"].tobytes()
    return args | {"reals": blocks[kept]}, got | answers


def _by_block(args: Values, got: Values) -> Values | None:
    """The arrays of an answer with a row for each block, if they have the right shapes."""
    dtype, reals = args["dtype"], args["reals"]
    size = block_size(dtype)
    if "data" in got:
        if len(got["data"]) != nbytes(dtype, reals.size):
            return None
        return {"data": np.frombuffer(got["data"], np.uint8).reshape(reals.size // size, -1)}
    rows, columns = reals.shape
    if got["codes"].shape != reals.shape or got["scales"].shape != (rows, columns // size):
        return None
    return {"codes": got["codes"].reshape(-1, size), "scales": got["scales"].reshape(-1, 1)}


def _is_a_repeat(blocks: Array, answers: list[Array]) -> Array:
    """Whether another block, which is no repeat, has the same bits and the same answer.

    A hash only proposes that block, so a collision costs time and hides nothing.
    """
    count, size = blocks.shape
    bits = blocks.view(np.uint32)
    factors = noise_words("hash", size).astype(np.uint32) | np.uint32(1)
    slots = np.einsum("ij,j->i", bits, factors) * factors[0] >> 12
    places = np.arange(count)
    holders = np.empty(2**20, np.int32)
    holders[slots] = places
    twins = holders[slots]
    is_a_repeat = twins != places
    for array in bits, *answers:
        differs = array != array.take(twins, axis=0)
        is_a_repeat[np.flatnonzero(differs) // array.shape[1]] = False
    return np.asarray(is_a_repeat)
