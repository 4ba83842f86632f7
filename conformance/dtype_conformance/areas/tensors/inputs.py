"""Hard numbers and codes for elements that each have a scale and a zero point of their own.

All arrays here are flat, with an entry for each element. So the many small tensors of a check are
worked on at once, which costs little more than one of them would.
"""

from typing import NamedTuple

import numpy as np

from dtype_reference import decode, dequantize_tensor, quantize_tensor
from dtype_reference.dtypes import Array, format_of, limits, lookup
from dtype_reference.quantization.per_axis import rounded_to

# A reciprocal, and a zero point that is added in float32, move a quotient by less than this share.
_MARGIN = 2.0**-20
# A greater quotient would overflow float16, whose infinity some runtimes mishandle.
_GREATEST_QUOTIENT = 60_000
# Quotients at which an integer of 16, 32 or 64 bits wraps, and some between.
_OUTLIERS = 1000, 2**15, 40_000, 2**16, 2**17, 2**24, 2**31, 3e9, 2**32, 2.0**63, 2.0**100


class Elements(NamedTuple):
    dtype: str
    real_dtype: str
    scales: Array  # float64
    zero_points: Array

    @property
    def is_float(self) -> bool:
        return lookup(self.dtype).kind == "float"

    def dequantized(self, values: Array) -> Array:
        """Rounded to float32, and held in a float64."""
        reals = dequantize_tensor(self.dtype, values, self.scales, self.zero_points, 0, 0)
        return reals.astype(np.float64)


def codes(dtype: str, words: Array) -> Array:
    """From noise, codes that stand for finite numbers. 0 gives the least, and -1 the greatest."""
    low, high = limits(lookup(dtype))
    values = low + words % (high - low + 1)
    if lookup(dtype).kind == "float":
        return np.where(np.isfinite(decode(dtype, values)), values, 1)
    return np.asarray(values)


def hard_reals(elements: Elements, values: Array, words: Array, has_ties: bool) -> Array:
    """Numbers near these codes, and a few that lie further off, and so may be past the range.

    With `has_ties`, half of them lie on a tie, and the least signed code may come too.
    """
    centres = elements.dequantized(values)
    steps = _steps(elements, values, centres)
    fractions = (words >> 8) % 64 / 64 - 0.5
    numbers = centres + steps * fractions
    if has_ties:
        numbers = np.where(words % 2, numbers, _ties(elements, values, centres, steps))
    further = 1.125 * np.abs(numbers) + 3 * np.abs(steps)
    numbers = np.where(words % 29, numbers, further)
    limit = _GREATEST_QUOTIENT * elements.scales
    reals = rounded_to(elements.real_dtype, numbers.clip(-limit, limit)).astype(np.float32)
    if not has_ties:
        reals = np.where(_is_settled(elements, reals), reals, np.float32(0))
    return _without_negative_zeros(elements, reals)


def with_outliers(elements: Elements, reals: Array, words: Array, has_least_code: bool) -> Array:
    """With numbers far past the range in place of a quarter of these."""
    element = lookup(elements.dtype)
    if elements.is_float:
        # Not infinity, since ONNX's opsets differ on saturating that.
        span = float(decode(element.name, format_of(element).largest))
        quotients = [quotient for quotient in _OUTLIERS if quotient >= 2 * span]
    else:
        span = 2**element.bits
        quotients = [quotient for quotient in (*_OUTLIERS, np.inf) if quotient >= 2 * span]
    if has_least_code or element.kind != "signed":
        quotients += [-quotient for quotient in quotients]
    chosen = np.array(quotients).take((words >> 8) % len(quotients))
    outliers = rounded_to(elements.real_dtype, chosen * elements.scales)
    return np.where(words % 4, reals, outliers.astype(np.float32))


def _steps(elements: Elements, values: Array, centres: Array) -> Array:
    """To the next code, or at the top to the one before. For a float, about half as far."""
    element = lookup(elements.dtype)
    if elements.is_float:
        return np.asarray(np.ldexp(centres, -format_of(element).mantissa_bits - 1))
    _, high = limits(element)
    neighbours = np.where(values < high, values + 1, values - 1)
    return np.asarray(elements.dequantized(neighbours) - centres)


def _ties(elements: Elements, values: Array, centres: Array, steps: Array) -> Array:
    if not elements.is_float:
        return np.asarray(centres + steps / 2)
    # A code and its neighbour in the last bit are next to each other in value too.
    neighbours = values ^ 1
    neighbours = np.where(np.isfinite(decode(elements.dtype, neighbours)), neighbours, values)
    return np.asarray((centres + elements.dequantized(neighbours)) / 2)


def _is_settled(elements: Elements, reals: Array) -> Array:
    """Whether each number's code is the same for any precision, rule for ties and convention."""
    element = lookup(elements.dtype)
    exact = reals / elements.scales
    largest_zero_point = 0 if elements.is_float else 2**element.bits
    margins = _MARGIN * (np.abs(exact) + largest_zero_point)
    quotients = np.stack([exact, rounded_to(elements.real_dtype, exact)])
    beside = np.stack([quotients - margins, quotients + margins])
    ones = np.ones(reals.size)
    under, over = quantize_tensor(element.name, beside, ones, elements.zero_points, -1, 0)
    is_settled = under == over
    if element.kind == "signed":  # some conventions never use the least code
        is_settled &= under > limits(element)[0]
    return np.asarray(is_settled.all(axis=0))


def _without_negative_zeros(elements: Elements, reals: Array) -> Array:
    """ONNX turns -0 into +0, by adding the zero point, for some float targets and not others."""
    if not elements.is_float:
        return reals
    dtype, real_dtype, scales, zero_points = elements
    values = quantize_tensor(dtype, reals, scales, zero_points, 0, 0, real_dtype)
    return np.where(decode(dtype, values) == 0, np.abs(reals), reals)
