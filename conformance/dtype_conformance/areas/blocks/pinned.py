"""Which blocks a recipe settles bit for bit. A profile compares only those."""

import numpy as np

from dtype_reference import encode
from dtype_reference.dtypes import Array, lookup_any

# A fused multiply-add rounds x * (1 / d) + c once, where ggml's source rounds it twice.
_DIVISORS = {"ggml_q4_0": 8, "ggml_q5_0": 16, "ggml_q4_1": 15, "ggml_q5_1": 31}


def settled(dtype: str, blocks: Array) -> Array:
    """The settled rows of [blocks, size]. -0 becomes +0, as some encoders drop that sign."""
    kept = blocks[_is_settled(dtype, blocks)]
    kept[kept == 0] = 0
    return np.asarray(kept)


def _is_settled(dtype: str, blocks: Array) -> Array:
    numbers = blocks.astype(np.float64)
    amax = np.abs(numbers).max(axis=1, keepdims=True)
    fraction, exponent = np.frexp(amax)
    if dtype == "mxint8":  # a negative number may be clamped to -128 or to -127
        return np.asarray((np.ldexp(numbers, 7 - exponent) > -127.5).all(axis=1))
    if dtype == "ggml_mxfp4":  # just under a power of two, the scale follows how log2f rounds
        return np.asarray(fraction[:, 0] < 1 - 2**-16)
    if dtype == "ggml_q1_0":  # near a tie of float16, the scale follows the order of the sum
        means = np.abs(numbers).mean(axis=1)
        under, over = (encode("float16", means * factor) for factor in (1 - 2**-16, 1 + 2**-16))
        return np.asarray(under == over)
    if dtype in _DIVISORS:
        return ~_is_near_a_tie(dtype, numbers, amax)
    return np.ones(len(blocks), bool)


def _is_near_a_tie(dtype: str, numbers: Array, amax: Array) -> Array:
    struct, span = lookup_any(dtype).struct, amax
    if struct and struct.added:
        numbers = numbers - numbers.min(axis=1, keepdims=True)
        span = numbers.max(axis=1, keepdims=True)
    step = span / _DIVISORS[dtype]
    fractions = (numbers / step) % 1
    is_near = np.abs(fractions - 0.5) < 2**-16
    # To multiply by a power of two is exact, so there a tie is a tie either way.
    is_exact = np.frexp(step)[0] == 0.5
    return np.asarray((is_near & ~is_exact).any(axis=1))
