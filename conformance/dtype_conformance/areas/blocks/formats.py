"""What the checks need to know of a block format, whether or not it is one of ggml's."""

import numpy as np

from dtype_reference.blocks.decoding import element_values
from dtype_reference.dtypes import Array, block_of, format_of, lookup_any
from dtype_reference.formats.ggml_numbers import Numbers, code_bits
from dtype_reference.ggml.fields import values_of
from dtype_spec.defined import cache_by_dtype

SMALLEST_NORMAL = 2.0**-126
LARGEST = float(np.finfo(np.float32).max)
# A few roundings to float32, of a reciprocal and of the products, move a quotient by this share.
FLOAT32_MARGIN = 2.0**-19
# The same for an encoder that works in its `real_dtype`.
MARGINS = {"float32": FLOAT32_MARGIN, "float16": 2.0**-8, "bfloat16": 2.0**-5}


def block_size(dtype: str) -> int:
    struct = lookup_any(dtype).struct
    return struct.quants.length if struct else block_of(dtype).size


def scale_exponents(dtype: str) -> range:
    """The exponents of normal scales, without the least and the greatest, but always with 0."""
    fmt = format_of(lookup_any(block_of(dtype).scale))
    return range(min(fmt.min_exponent + 1, 0), max(fmt.max_exponent, 1))


def code_count(numbers: Numbers) -> int:
    """How many codes one of these numbers has."""
    return 3 if numbers.trits else 1 << code_bits(numbers)


@cache_by_dtype
def values_by_code(dtype: str) -> Array:
    """What each element code stands for under a scale of 1. Of a codebook, each entry in turn."""
    if struct := lookup_any(dtype).struct:
        codes = np.arange(code_count(struct.quants))
        return values_of(struct.quants, codes).astype(np.float64)
    return element_values(block_of(dtype))


@cache_by_dtype
def levels(dtype: str) -> Array:
    """In order, the finite values that every encoder uses."""
    values = values_by_code(dtype)
    values = np.unique(values[np.isfinite(values)])
    if _has_a_spare_code(dtype):
        return np.asarray(values[np.isin(-values, values)])
    return values


def _has_a_spare_code(dtype: str) -> bool:
    """Whether it has one code too many to be symmetric, which an encoder may leave unused."""
    if block := lookup_any(dtype).block:
        return lookup_any(block.element).kind == "signed"
    return dtype in ("ggml_q8_0", "ggml_q8_k", "ggml_tq2_0", "ggml_q2_0")


def distance_to_nearest(
    dtype: str, numbers: Array, scales: Array, among: Array | None = None
) -> Array:
    """How far each number is from the nearest level times its scale, of those in float32.

    An element without subnormals takes what is under its least normal value to zero instead.
    """
    known = levels(dtype) if among is None else among
    with np.errstate(all="ignore"):
        quotients = numbers / scales
    places = np.searchsorted((known[:-1] + known[1:]) / 2, quotients)
    nearest = known.take(places) * scales
    is_too_large = np.abs(nearest) > LARGEST
    if is_too_large.any():
        places[is_too_large] -= np.sign(known[places[is_too_large]]).astype(int)
        nearest = known.take(places) * scales
    block = lookup_any(dtype).block
    if block and (element := lookup_any(block.element).format) and element.flushes:
        nearest[np.abs(quotients) < 2.0**element.min_exponent * (1 + FLOAT32_MARGIN)] = 0
    return np.asarray(np.abs(numbers - nearest))
