"""The plainest recipe of an encoder's kind, which is the yardstick for its error.

A kind is what an encoder has given up, most often for a kernel's sake: levels that are centred on
zero, levels that include zero, scales that are powers of two, or scales of 16 bits. It is read off
the answer, group by group. Where an answer fits several kinds, the coarsest counts.

The plain recipe of a kind spreads its levels over a group's extremes, and rounds to the nearest.
"""

from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.groups.encoding import Encoding
from dtype_reference.dtypes import Array, DType, format_of, limits
from dtype_reference.groups.coding import largest_value

# The least normal float16. Encoders keep their scales over some such floor, to divide by them.
LEAST_STEP = 2.0**-14
_FLOAT16_ROUNDING = 2.0**-25  # of a subnormal
_EXPONENT_BITS = np.uint32(0x7F800000)
# How far one rounding moves a number, as a share of it. That of float32 has room for several.
_ROUNDING = {"float32": 2.0**-22, "float16": 2.0**-11, "bfloat16": 2.0**-8}


class Kind(NamedTuple):
    """Each is a flag for each group, or one for them all."""

    is_symmetric: Array
    includes_zero: Array
    is_power_of_two: Array
    is_float16: Array
    is_bfloat16: Array


class Plain(NamedTuple):
    """What a plain recipe chooses for each group, [groups, 1]."""

    dtype: DType
    scales: Array
    offsets: Array  # at which a level lies

    def of(self, chosen: Array) -> "Plain":
        return Plain(self.dtype, self.scales[chosen], self.offsets[chosen])

    def steps(self, reals: Array) -> Array:
        """The gap between the two levels around each number, or for integers in each group."""
        if not self.dtype.format:
            return self.scales
        fmt = self.dtype.format
        quotients = np.maximum(np.abs(reals) / self.scales, np.float32(2.0**fmt.min_exponent))
        return np.asarray(_power_below(quotients) * (self.scales / 2**fmt.mantissa_bits))

    def errors(self, reals: Array) -> Array:
        steps = self.steps(reals)
        counts = (reals - self.offsets) / steps
        return np.asarray(np.abs(counts - np.rint(counts)) * steps)


def kind_of(encoding: Encoding) -> Kind:
    scales, offsets = np.abs(encoding.scales), encoding.offsets
    has_offset = offsets != 0
    is_float16 = _is_float16(scales) | (has_offset & _is_float16(offsets))
    is_bfloat16 = _is_bfloat16(scales) | (has_offset & _is_bfloat16(offsets))
    is_power_of_two = _power_below(scales) == scales
    if encoding.dtype.format:
        always = np.ones_like(has_offset)
        return Kind(always, always, is_power_of_two, is_float16, is_bfloat16)
    low, high = limits(encoding.dtype)
    middles = np.abs(offsets + encoding.scales.astype(np.float64) * (low + high) / 2)
    half_width = (high - low) / 2
    # An even number of levels has zero half a step from its middle. The offset may be rounded.
    is_symmetric = middles <= scales * (0.5 + half_width * _ROUNDING["bfloat16"])
    includes_zero = middles <= scales * (half_width + 1 + high * _ROUNDING["bfloat16"])
    return Kind(is_symmetric, includes_zero, is_power_of_two, is_float16, is_bfloat16)


def plain_recipe(encoding: Encoding, kind: Kind) -> Plain:
    dtype = encoding.dtype
    least = np.where(kind.includes_zero, np.minimum(encoding.least, 0), encoding.least)
    greatest = np.where(kind.includes_zero, np.maximum(encoding.greatest, 0), encoding.greatest)
    peak = largest_value(dtype) if dtype.format else 2 ** (dtype.bits - 1) - 1
    gaps = 2**dtype.bits - 1
    scales = np.where(kind.is_symmetric, encoding.amax / peak, greatest / gaps - least / gaps)
    floor = LEAST_STEP / peak if dtype.format else LEAST_STEP
    scales = np.maximum(scales, floor).astype(np.float32)
    # A logarithm may round a scale that is just under a power of two past it.
    above = 2 * _power_below(scales * np.float32(1 + 2.0**-20))
    offsets = np.where(kind.includes_zero, 0, least)
    return Plain(dtype, np.where(kind.is_power_of_two, above, scales), offsets)


def rounding_error(encoding: Encoding, kind: Kind) -> Array:
    """For each group, how far one rounding in the encoder's precision may move a number."""
    share = np.select(
        [kind.is_bfloat16, kind.is_float16], [_ROUNDING["bfloat16"], _ROUNDING["float16"]]
    )
    share = np.maximum(share, _ROUNDING[encoding.real_dtype])
    is_float16 = kind.is_float16 | (encoding.real_dtype == "float16")
    of_a_subnormal_scale = is_float16 * _FLOAT16_ROUNDING * largest_value(encoding.dtype)
    return np.asarray(share * encoding.amax + of_a_subnormal_scale, np.float32)


def clamping_errors(encoding: Encoding, chosen: Array) -> Array:
    """Of a float under MX's power of two, which leaves a peak in the dtype's highest binade."""
    largest = np.float32(largest_value(encoding.dtype))
    reach = _power_below(encoding.amax[chosen]) * (largest / _power_below(np.array([largest])))
    return np.asarray(np.maximum(np.abs(encoding.reals[chosen]) - reach, 0))


def widest_step(encoding: Encoding, plain: Plain) -> Array:
    """In each group. That of a float is the widest that any scale gives to the group's peak."""
    if not encoding.dtype.format:
        return plain.scales
    at_the_peak = encoding.amax / 2 ** format_of(encoding.dtype).mantissa_bits
    return np.asarray(np.maximum(at_the_peak, LEAST_STEP))


def _power_below(magnitudes: Array) -> Array:
    """The greatest power of two that is not over each float32."""
    return np.asarray((magnitudes.view(np.uint32) & _EXPONENT_BITS).view(np.float32))


def _is_float16(numbers: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(numbers.astype(np.float16) == numbers)


def _is_bfloat16(numbers: Array) -> Array:
    return np.asarray(numbers.view(np.uint32) % 2**16 == 0)
