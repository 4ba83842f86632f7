"""Inputs that lie at chosen fractions of a step. One that the source does not hold is left out."""

from collections.abc import Sequence

import numpy as np

from dtype_reference import cast, decode, encode
from dtype_reference.dtypes import Array, format_of, lookup
from dtype_spec.defined import cache_by_dtype
from dtype_spec.operations.stochastic import MOST_MEASURED_BITS

# The draws of one input, for its odds.
DRAWS = 2**15


def in_step(
    source: str, target: str, below: int, fractions: Sequence[float], sign: int = 1
) -> Array:
    """The codes of the numbers at these fractions, between the code `below` and the next."""
    fmt = format_of(lookup(target))
    least = 1 << fmt.mantissa_bits if fmt.flushes else 0
    if not least <= below < fmt.largest or (sign < 0 and not fmt.signed):
        return encode(source, np.zeros(0))
    low, high = decode(target, [below, below + 1])
    with np.errstate(all="ignore"):
        numbers = sign * (low + np.array(fractions) * (high - low))
    codes = encode(source, numbers)
    is_held = (decode(source, codes) == numbers) & np.isfinite(numbers) & (low < high)
    return np.asarray(codes[is_held])


@cache_by_dtype
def near_one(target: str) -> int:
    """The code just over 1, or the nearest one that starts a step between normal values."""
    fmt = format_of(lookup(target))
    one = int(cast("int8", target, 1, overflow="saturate"))
    smallest_normal = fmt.has_zero << fmt.mantissa_bits
    return min(max(one + (fmt.mantissa_bits > 1), smallest_normal), fmt.largest - 1)


def last_in_binade(target: str, code: int) -> int:
    return code | (1 << format_of(lookup(target)).mantissa_bits) - 1


@cache_by_dtype
def _small_fractions(source: str, target: str) -> tuple[Array, Array]:
    """With one random bit too few, 1/2**k has odds of 0 or of twice that, and 3/2**k tells which
    variant it is. The smaller the fraction, the more draws it needs."""
    draws = {}
    for k in range(1, MOST_MEASURED_BITS + 1):
        draws[2.0**-k] = max(DRAWS // 2, 384 * 2**k)
        draws[3 * 2.0**-k] = max(DRAWS // 4, 160 * 2**k)
    below = near_one(target)
    codes = [(in_step(source, target, below, [f]), n) for f, n in draws.items() if f < 1]
    counts = [n for held, n in codes if held.size]
    return np.concatenate([held for held, _ in codes]), np.array(counts, int)


def small_fractions(source: str, target: str) -> Array:
    return np.repeat(*_small_fractions(source, target))
