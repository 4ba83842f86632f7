"""Sums of products with no error, in whatever order NumPy adds them.

Each matrix is cut into slices that add up to it. In one row of a slice, every number is a whole
number of one step, and under 2^16 steps. So a product of two is under 2^32 steps, and float64 holds
any sum of 2^21 of those.
"""

import math
from itertools import product

import numpy as np

from dtype_reference.dtypes import Array
from dtype_reference.quantization.pieces import in_pieces

_SLICE_BITS = 16
_MOST_TERMS = 2**21


def sums_of_products(left: Array, right: Array) -> Array:
    """`left` times the transpose of `right`, as float64.

    A sum that float64 lacks is rounded to odd, so that it can be rounded again with no harm.
    """
    if not (np.isfinite(left).all() and np.isfinite(right).all()):
        raise ValueError("only finite numbers can be multiplied")
    starts = range(0, left.shape[1], _MOST_TERMS)
    runs = [np.s_[start : start + _MOST_TERMS] for start in starts]
    partial_sums: list[Array] = [
        one @ other.T
        for run in runs
        for one, other in product(_slices(left[:, run]), _slices(right[:, run]))
    ]
    if len(partial_sums) == 1:
        return np.asarray(sum(partial_sums))  # which makes a sum of -0 into +0
    totals = np.zeros((len(left), len(right)))
    is_exact = np.ones_like(totals, bool)
    for terms in partial_sums:
        before, totals = totals, totals + terms
        is_exact &= (totals - before == terms) & (totals - terms == before)
    inexact = np.transpose([terms[~is_exact] for terms in partial_sums])
    totals[~is_exact] = [_sum_to_odd(terms) for terms in inexact]
    return totals


def _slices(matrix: Array) -> list[Array]:
    """The leading bits of each row, and then the slices of what is left, as float64."""
    _, exponents = np.frexp(np.abs(matrix).max(axis=1, keepdims=True))
    leading = in_pieces(_leading_bits, np.float64, matrix, exponents)
    if np.array_equal(leading, matrix):
        return [leading]
    return [leading, *_slices(matrix - leading)]


def _leading_bits(numbers: Array, exponents: Array) -> Array:
    steps = np.ldexp(1.0, exponents - _SLICE_BITS)
    return np.asarray(np.trunc(numbers / steps) * steps)


def _sum_to_odd(terms: Array) -> float:
    nearest = math.fsum(terms)
    error = math.fsum([*terms, -nearest])
    is_even = nearest / math.ulp(nearest) % 2 == 0
    if error and is_even:
        return math.nextafter(nearest, error * math.inf)
    return nearest
