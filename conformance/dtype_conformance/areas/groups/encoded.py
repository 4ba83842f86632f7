"""Values, scales and offsets to decode. A family says what the offsets are, as kernels differ."""

import numpy as np

from dtype_conformance.areas.groups.encoding import Cut, numbers_by_code
from dtype_conformance.areas.groups.weights import PERIOD, fractions, repeating
from dtype_conformance.planning.shapes import order
from dtype_reference.dtypes import Array, format_of, limits, lookup
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype

FAMILIES = "no-offsets", "midpoint", "zero-points", "offsets"


def arguments(family: str, dtype: str, real_dtype: str, cut: Cut, label: str) -> Values:
    (rows, columns), (down, across) = cut.shape, cut.counts
    count, (low, high) = down * across, limits(lookup(dtype))
    bits = format_of(lookup(real_dtype)).mantissa_bits
    if family == "zero-points":  # so that a zero point times its scale is exact
        bits = max(bits - lookup(dtype).bits, 0)
    scales = _scales(dtype, real_dtype, bits, count, label)
    anywhere = low + fractions(f"offsets {label}", count) * (high + 1 - low)
    zero_points = {
        "no-offsets": 0,
        "midpoint": (low + high + 1) // 2,
        "zero-points": np.floor(anywhere),
        "offsets": anywhere * np.resize([1, 1, -3], count),
    }[family]
    offsets = rounded_to(real_dtype, 0 - zero_points * scales)
    return {
        "values": repeating(_values(dtype), label, rows * columns).reshape(rows, columns),
        "scales": scales.astype(np.float32).reshape(down, across),
        "offsets": offsets.astype(np.float32).reshape(down, across),
    }


def _scales(dtype: str, real_dtype: str, bits: int, count: int, label: str) -> Array:
    """One in four is negative. No product of a usual dtype is subnormal, or overflows."""
    least, span = -30, 40
    if real_dtype == "float16":
        least, span = (-5, 5) if lookup(dtype).format else (-13, 12)
    exponents = least + (fractions(f"exponents {label}", count) * span).astype(np.int32)
    significands = 1 + np.floor(fractions(f"scales {label}", count) * 2**bits) / 2**bits
    signs = np.where(fractions(f"signs {label}", count) < 0.25, -1, 1)
    return np.asarray(signs * np.ldexp(significands, exponents))


@cache_by_dtype
def _values(dtype: str) -> Array:
    """Each that is finite comes many times."""
    low, high = limits(lookup(dtype))
    values = np.arange(low, high + 1, dtype=np.int64)
    if lookup(dtype).format:
        values = values[np.isfinite(numbers_by_code(dtype))]
    return np.asarray(values[order("values", values.size, PERIOD)])
