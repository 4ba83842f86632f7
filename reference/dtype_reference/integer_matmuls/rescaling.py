"""TOSA's RESCALE, and the other recipes by which runtimes round a scaled sum."""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, checked_values, limits, lookup, to_float32

MULTIPLIER_BITS = 31
FLOAT_RECIPES = ["float64", "float32", "float64-away"]
FIXED_POINT_RECIPES = ["once", "twice", "twice-up"]
RECIPES = FLOAT_RECIPES + FIXED_POINT_RECIPES
TARGETS = ["int8", "uint8", "int16", "int32"]


def rescale(
    target: str,
    sums: ArrayLike,
    multiplier: ArrayLike,
    shift: ArrayLike,
    zero_point: int,
    requantization: str = "float64",
) -> Array:
    """Each int32 times `multiplier` / 2^`shift`, rounded, plus the zero point, and clamped."""
    if target not in TARGETS:
        raise ValueError(f"{target!r} is not one of {', '.join(TARGETS)}")
    if requantization not in RECIPES:
        raise ValueError(f"`requantization` must be one of {', '.join(RECIPES)}")
    numbers, multipliers, shifts = _int32(sums), _int32(multiplier), _int32(shift)
    if (multipliers < 0).any() or (shifts < 2).any() or (shifts > 62).any():
        raise ValueError("a factor needs a multiplier that is not negative, and a shift of 2 to 62")
    if requantization in FIXED_POINT_RECIPES:
        rounded = _in_fixed_point(numbers, multipliers, shifts, requantization)
    else:
        rounded = _in_floats(numbers, multipliers / 2**shifts, requantization)
    shifted = rounded + checked_values(zero_point, lookup(target))
    return np.asarray(np.clip(shifted, *limits(lookup(target))), np.int64)


def _in_fixed_point(sums: Array, multipliers: Array, shifts: Array, recipe: str) -> Array:
    """A kernel that rounds twice first rounds off 31 bits, and that adds half of the last one."""
    half = 2 ** (shifts - 1)
    first_half = np.where(shifts > MULTIPLIER_BITS, 2 ** (MULTIPLIER_BITS - 1), 0)
    products = sums * multipliers
    if recipe == "twice":
        products += np.sign(sums) * first_half
    if recipe == "twice-up":
        products += first_half
    return np.asarray((products + half) >> shifts)


def _in_floats(sums: Array, factors: Array, recipe: str) -> Array:
    reals = sums * factors
    if recipe == "float32":
        reals = to_float32(to_float32(sums) * to_float32(factors))
    if recipe == "float64-away":
        return np.asarray(np.trunc(reals + np.copysign(0.5, reals)))
    return np.asarray(np.rint(reals))


def _int32(integers: ArrayLike) -> Array:
    """Held in int64, which has room for the product of two."""
    return checked_values(integers, lookup("int32")).astype(np.int64)
