"""Judge a large encoding by its distinct blocks.

A gathered matrix repeats a few blocks, and an encoder mostly repeats its answer to each. A
condition on single blocks then holds of the matrix if it holds of one of each.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.blocks.encoding import read_encoding, shown
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.expectation import Breach, Condition
from dtype_conformance.planning.grids import noise_words
from dtype_conformance.planning.shapes import TILE
from dtype_reference import nbytes
from dtype_reference.dtypes import Array
from dtype_spec.calls import LARGE, Values

Conditions = Mapping[tuple[str, str], Condition]

# The conditions to which it makes no difference how often a block and its answer come.
_OF_SINGLE_BLOCKS = "finite", "nearest", "error", "zeros", "independent", "sound"
_SLOT_BITS = 20


class _Distinct(NamedTuple):
    """A call and its answer, with a row for each distinct block."""

    args: Values
    got: Values
    rows: Array  # for each block of the whole matrix


def skipping_repeats(conditions: Conditions) -> Conditions:
    return {
        (op, name): partial(_judged, condition) if name in _OF_SINGLE_BLOCKS else condition
        for (op, name), condition in conditions.items()
    }


def _judged(condition: Condition, args: Values, got: Values) -> Breach | None:
    distinct = _distinct(args, got)
    if distinct is None:
        return condition(args, got)
    breach = condition(distinct.args, distinct.got)
    if breach is None:
        return None
    # The condition's own note says more, but it must see the whole matrix to name the true place.
    if args["reals"].size < LARGE or breach.wrong is None:
        return condition(args, got)
    wrong = breach.wrong[distinct.rows].reshape(args["reals"].shape)
    return Breach(breach.kind, _note(distinct, breach.wrong, wrong.shape[1]), wrong)


def _note(distinct: _Distinct, wrong: Array, columns: int) -> str:
    """Of the first block that is to blame, the number that moves most."""
    is_wrong = np.asarray(wrong.any(axis=1))
    block = int(is_wrong[distinct.rows].argmax())
    own = distinct.rows[block]
    encoding = read_encoding(distinct.args, distinct.got)
    [reals], [values] = encoding.reals[own], encoding.values[own]
    element = int(np.where(wrong[own], np.abs(values - reals), -1).argmax())
    row, column = divmod(block * len(reals) + element, columns)
    real, value = shown(reals[element]), shown(values[element])
    return f"at row {row}, column {column}, {real} comes back as {value}"


def _distinct(args: Values, got: Values) -> _Distinct | None:
    """None if the call is small or has short blocks, or if the answer has the wrong shape."""
    reals, size = args["reals"], block_size(args["dtype"])
    if reals.size < TILE**2 or reals.ndim != 2 or reals.shape[1] % size:
        return None
    answers = _by_block(args, got)
    if answers is None:
        return None
    blocks = np.ascontiguousarray(reals).reshape(-1, size)
    twins = _twins(blocks, list(answers.values()))
    is_kept = twins == np.arange(len(blocks))
    answers = {name: array[is_kept] for name, array in answers.items()}
    if "data" in answers:
        answers["data"] = answers["data"].tobytes()
    rows = np.cumsum(is_kept) - 1
    return _Distinct(args | {"reals": blocks[is_kept]}, got | answers, rows[twins])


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


def _twins(blocks: Array, answers: list[Array]) -> Array:
    """For each block, the one that stands for it, which has the same bits and the same answer.

    A hash only proposes that block, so a collision costs time and hides nothing.
    """
    count, size = blocks.shape
    bits = blocks.view(np.uint32)
    factors = noise_words("hash", size).astype(np.uint32) | np.uint32(1)
    hashes = np.einsum("ij,j->i", bits, factors)
    slots = hashes >> (32 - _SLOT_BITS)
    holders = np.empty(2**_SLOT_BITS, np.int32)
    holders[slots] = np.arange(count)
    twins = holders[slots]
    for array in bits, *answers:
        differs = array != array.take(twins, axis=0)
        if differs.any():
            unlike = np.flatnonzero(differs.any(axis=1))
            twins[unlike] = unlike
    return np.asarray(twins)
