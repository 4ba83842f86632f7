"""How far wrong codes are from the right ones."""

import numpy as np

from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.expectation import Observation
from dtype_reference.casts.exact import read
from dtype_reference.dtypes import Array, DType, lookup, sign_extend
from dtype_spec.operations import OPERATIONS

# No value of the target is near these, so a wrong answer to one is no matter of rounding.
_WITHOUT_NEIGHBOURS = [KINDS.index(kind) for kind in ("nan", "unsigned", "infinity", "overflow")]


def steps_off(seen: Observation) -> Array | None:
    """For each wrong input, in the target's values. Infinity where steps do not measure it."""
    op, args = seen.step.call
    operation = OPERATIONS[op]
    if not operation.elementwise or seen.answer.result["codes"].size != seen.wrong.size:
        return None
    dtype = lookup(operation.results[0].dtype(args))
    got, right = (
        result["codes"][seen.wrong] for result in (seen.answer.result, seen.expectation.result)
    )
    if operation.converts:
        return steps_of_casts(args["source"], dtype.name, args["codes"][seen.wrong], got, right)
    return steps_between(dtype, got, right)


def steps_of_casts(source: str, target: str, codes: Array, got: Array, right: Array) -> Array:
    steps = steps_between(lookup(target), got, right)
    steps[np.isin(classify(source, target, codes), _WITHOUT_NEIGHBOURS)] = np.inf
    return steps


def steps_between(dtype: DType, one: Array, other: Array) -> Array:
    """Where overflow gives NaN, that is the step after the largest value, as infinity would be."""
    one, other = (codes.astype(np.uint64) & np.uint64(2**dtype.bits - 1) for codes in (one, other))
    if dtype.kind == "bool":
        return np.full(one.shape, np.inf)
    if (fmt := dtype.format) is None:
        if dtype.kind == "signed":
            one, other = sign_extend(one, dtype.bits), sign_extend(other, dtype.bits)
        return _gap(one, other)
    numbers = read(dtype, one), read(dtype, other)
    a, b = (
        np.where(number.nan, np.uint64(fmt.largest + 1), codes & ~np.uint64(fmt.sign_bit))
        for codes, number in zip((one, other), numbers, strict=True)
    )
    has_nan = numbers[0].nan | numbers[1].nan
    is_same_side = (numbers[0].negative == numbers[1].negative) | has_nan
    from_zero_to_zero = int(not fmt.nan_is_minus_zero)
    steps = np.where(is_same_side, _gap(a, b), a.astype(np.float64) + b + from_zero_to_zero)
    steps[has_nan & ((steps != 1) | (fmt.infinity is not None))] = np.inf
    return steps


def _gap(one: Array, other: Array) -> Array:
    difference = np.maximum(one, other) - np.minimum(one, other)
    return np.asarray(difference.view(np.uint64), np.float64)
