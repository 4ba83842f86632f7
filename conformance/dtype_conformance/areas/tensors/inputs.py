"""Tensors in which every scale, zero point and code differs from its neighbours."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.planning.grids import noise_words
from dtype_reference import decode, dequantize_tensor, quantize_tensor
from dtype_reference.dtypes import Array, format_of, limits, lookup
from dtype_reference.quantization.per_axis import parameter_shape, rounded_to, spread
from dtype_spec.calls import Values

# A reciprocal, and a zero point that is added in float32, move a quotient by less than this share.
_MARGIN = 2.0**-20


class Granularity(NamedTuple):
    shape: tuple[int, ...]
    axis: int
    block_size: int = 0


def parameters(
    dtype: str, real_dtype: str, where: Granularity, label: str, is_exact: bool
) -> Values:
    """With `is_exact`, each scale is a power of two, so no arithmetic on a small code rounds."""
    shape = parameter_shape(*where)
    words = noise_words(f"parameters {label} {where}", math.prod(shape)).reshape(shape)
    significands = 1 if is_exact else 1 + (words >> 16) % 2**23 / 2**23
    # Small enough for the widest code to stay inside float16.
    scales = rounded_to(real_dtype, np.ldexp(significands * 1.0, -2 - words % 251 % 6))
    low, high = (0, 0) if lookup(dtype).kind == "float" else limits(lookup(dtype))
    zero_points = low + (words >> 40) % (high - low + 1)
    given = {"scales": scales.astype(np.float32), "zero_points": zero_points}
    return given | {"axis": where.axis, "block_size": where.block_size, "real_dtype": real_dtype}


def codes(dtype: str, where: Granularity, label: str) -> Array:
    """Any that stand for finite numbers."""
    low, high = limits(lookup(dtype))
    words = noise_words(f"codes {label} {where}", math.prod(where.shape)).reshape(where.shape)
    values = low + words % (high - low + 1)
    if lookup(dtype).kind == "float":
        return np.where(np.isfinite(decode(dtype, values)), values, 1)
    return np.asarray(values)


def around_codes(dtype: str, given: Values, where: Granularity, label: str, ties: bool) -> Array:
    """Numbers near codes from all over the range, or on the ties between them, or past it."""
    values = codes(dtype, where, label)
    exact: Values = given | {"real_dtype": "float32"}
    own = dequantize_tensor(dtype, values, **exact).astype(np.float64)
    # The next code, or at the top of the range the one before.
    following = values + 1 if lookup(dtype).kind != "float" else values
    is_last = following > limits(lookup(dtype))[1]
    step = dequantize_tensor(dtype, following - 2 * is_last, **exact) - own
    if lookup(dtype).kind == "float":
        step = np.ldexp(own, -format_of(lookup(dtype)).mantissa_bits - 1)
    words = noise_words(f"moves {label} {where}", values.size).reshape(where.shape)
    numbers = own + step * ((words >> 8) % 64 / 64 - 0.5)
    if ties:
        numbers = np.where(words % 2, numbers, _tie_after(dtype, values, own, step, exact))
    numbers = np.where(words % 29, numbers, 1.125 * np.abs(numbers) + 3 * np.abs(step))
    # Past this a quotient would overflow float16, whose infinity some runtimes mishandle.
    limit = 60_000 * _of_each(given["scales"], where)
    return rounded_to(given["real_dtype"], numbers.clip(-limit, limit)).astype(np.float32)


def only_settled(dtype: str, reals: Array, given: Values, where: Granularity) -> Array:
    """With zero in place of each number whose code depends on a tie, or on a convention."""
    element = lookup(dtype)
    quotients = reals / _of_each(given["scales"], where)
    margins = _MARGIN * (np.abs(quotients) + (0 if element.kind == "float" else 2**element.bits))
    either = np.stack([quotients, rounded_to(given["real_dtype"], quotients)])
    beside = np.stack([either - margins, either + margins])
    # One call quantises them all, with a zero point for each element.
    zero_points = _of_each(given["zero_points"], where).ravel().astype(np.int64)
    codes = quantize_tensor(dtype, beside.reshape(4, -1), np.ones(reals.size), zero_points, 1, 0)
    under, over = codes.reshape(beside.shape)
    is_settled = under == over
    if element.kind == "signed":  # some conventions never use the least code
        is_settled &= under > limits(element)[0]
    return np.where(is_settled.all(axis=0), reals, np.float32(0))


def without_negative_zeros(dtype: str, reals: Array, given: Values) -> Array:
    """ONNX turns -0 into +0, by adding the zero point, for some float targets and not others."""
    if lookup(dtype).kind != "float":
        return reals
    is_zero = decode(dtype, quantize_tensor(dtype, reals, **given)) == 0
    return np.where(is_zero, np.abs(reals), reals)


def _tie_after(dtype: str, values: Array, own: Array, step: Array, exact: Values) -> Array:
    if lookup(dtype).kind != "float":
        return np.asarray(own + step / 2)
    # A code and its neighbour in the last bit are next to each other in value too.
    other = np.where(np.isfinite(decode(dtype, values ^ 1)), values ^ 1, values)
    return np.asarray((own + dequantize_tensor(dtype, other, **exact)) / 2)


def _of_each(parameters: Array, where: Granularity) -> Array:
    """Each element's own scale or zero point, as float64."""
    return np.broadcast_to(spread(parameters.astype(np.float64), *where), where.shape)
