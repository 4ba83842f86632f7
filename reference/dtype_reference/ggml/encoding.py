"""ggml's simple encoders, after quantize_row_*_ref in its src/ggml-quants.c at d99724f.

Every step of arithmetic is in float32. The K and IQ types search for their scales, and have no one
right answer, so there is no encoder for them here. Nor is there for Q8_1 and Q8_K, which ggml
writes only for its dot products.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.encoding import E8M0_BIAS, mx_exponents
from dtype_reference.blocks.pieces import pieces
from dtype_reference.blocks.steps import finite_float32, largest_magnitudes, nearest_level
from dtype_reference.casts.casting import cast, encode
from dtype_reference.dtypes import Array, block_of, lookup_any, struct_of
from dtype_reference.formats.blocks import E4M3
from dtype_reference.formats.ggml_structs import Struct, block_bytes
from dtype_reference.ggml.fields import values_of, write_codes
from dtype_reference.storage.sizes import tensor_nbytes

_E2M1_LARGEST = 6
_E2M1_SIGN = 8
_E4M3_LARGEST = 448
_E4M3_SMALLEST_NORMAL = 2.0**-6
_E4M3_SUBNORMAL_STEPS = 512  # in 1
# Up to here, float32 tells a number's distances from the codes apart.
_HUGE = 2.0**32


def ggml_encode(dtype: str, reals: ArrayLike) -> bytes:
    """The blocks of these numbers, whose last axis must hold a whole number of blocks."""
    struct = struct_of(dtype)
    if dtype not in ENCODERS:
        raise ValueError(f"{dtype} has no one right encoding: only {', '.join(ENCODERS)} do")
    numbers = finite_float32(reals)
    size = struct.quants.length
    data = np.zeros(tensor_nbytes(dtype, numbers.shape), np.uint8)
    blocks = data.reshape(numbers.size // size, block_bytes(struct))
    by_block = numbers.reshape(len(blocks), size)
    for piece in pieces(len(blocks), size):
        x = np.asfortranarray(by_block[piece])  # `fields.py` says why
        # Outside float16's range, a scale becomes zero or infinite, as it does in ggml.
        with np.errstate(all="ignore"):
            codes = ENCODERS[dtype](dtype, x)
        for place, own in enumerate((struct.quants, *struct.scales, *struct.added)):
            write_codes(struct, own, blocks[piece], codes[place])
    return data.tobytes()


def _signed_largest(dtype: str, x: Array) -> list[Array]:
    """Q4_0 and Q5_0 give the least quant to the first number of the largest magnitude."""
    zero = struct_of(dtype).quants.zero
    first = np.abs(x).argmax(axis=1, keepdims=True)
    extreme = np.take_along_axis(x, first, axis=1)
    extreme[extreme == 0] = 0  # -0 is not greater in magnitude than the 0 that ggml starts from
    d = extreme / -zero
    quants = _truncated(x * _reciprocal(d) + (zero + 0.5))
    return [np.minimum(quants, 2 ** lookup_any(dtype).bits - 1), encode("float16", d)]


def _from_minimum(dtype: str, x: Array) -> list[Array]:
    """Q4_1 and Q5_1 spread their quants from the least number to the greatest."""
    minimum = np.take_along_axis(x, x.argmin(axis=1, keepdims=True), axis=1)
    maximum = np.take_along_axis(x, x.argmax(axis=1, keepdims=True), axis=1)
    d = (maximum - minimum) / (2 ** lookup_any(dtype).bits - 1)
    quants = _truncated((x - minimum) * _reciprocal(d) + 0.5)
    return [quants, encode("float16", d), encode("float16", minimum)]


def _symmetric(dtype: str, x: Array) -> list[Array]:
    """Q8_0 gives the largest magnitude the quant 127, and Q2_0 and the ternary types give it 1."""
    d = largest_magnitudes(x) / (2 ** (lookup_any(dtype).bits - 1) - 1)
    quants = _rounded_away(x * _reciprocal(d))
    return [quants + struct_of(dtype).quants.zero, encode("float16", d)]


def _mean_magnitude(dtype: str, x: Array) -> list[Array]:
    """Q1_0 keeps each number's sign, where -0 counts as positive."""
    # A running sum adds in ggml's order, which `np.sum` need not.
    running_sums = np.abs(x).cumsum(axis=1)
    d = running_sums[:, -1:] / struct_of(dtype).quants.length
    return [x >= 0, encode("float16", d)]


def _mxfp4(dtype: str, x: Array) -> list[Array]:
    """ggml's float32 log2 rounds up just under a power of two. This takes the exact exponent."""
    scales = mx_exponents(block_of("mxfp4"), largest_magnitudes(x), "floor") + E8M0_BIAS
    return [_nearest_e2m1(struct_of(dtype), x, scales), scales]


def _nvfp4(dtype: str, x: Array) -> list[Array]:
    struct = struct_of(dtype)
    [scale] = struct.scales
    groups = x.reshape(len(x), scale.length, struct.quants.length // scale.length)
    wanted = largest_magnitudes(groups)[..., 0] / _E2M1_LARGEST
    scales = cast("float32", E4M3, wanted.view(np.uint32), rounding="nearest-away")
    # ggml_fp32_to_ue4m3 rounds a subnormal by adding a half in float32, and never up to a normal.
    subnormals = np.minimum(wanted * _E4M3_SUBNORMAL_STEPS + 0.5, 0x07).astype(np.uint8)
    scales = np.where(wanted < _E4M3_SMALLEST_NORMAL, subnormals, scales)
    scales[scales >= 0x78] = 0x7E  # it has only 448 past 240
    quants = _nearest_e2m1(struct, x, scales)
    is_huge = np.abs(x) > _HUGE
    quants[is_huge] = _first_of_least_error(struct, x[is_huge])
    return [quants, scales]


def _first_of_least_error(struct: Struct, numbers: Array) -> Array:
    """best_index_mxfp4 under the scale 448. Far past that, several errors round to one float32."""
    values = np.array(struct.quants.table, np.float32) * _E4M3_LARGEST
    return np.asarray(np.abs(values - numbers[:, np.newaxis]).argmin(axis=1))


def _nearest_e2m1(struct: Struct, x: Array, scales: Array) -> Array:
    """A tie goes toward zero, and zero is never negative."""
    [scale] = struct.scales
    groups = x.reshape(len(x), scale.length, struct.quants.length // scale.length)
    d = np.asfortranarray(values_of(scale, scales))[..., np.newaxis]
    levels = np.array(struct.quants.table[:_E2M1_SIGN])
    magnitudes = nearest_level(levels, np.abs(groups) / np.where(d == 0, np.inf, d))
    negative = np.signbit(groups) & (magnitudes != 0)
    return np.reshape(magnitudes | negative * np.uint8(_E2M1_SIGN), x.shape)


def _reciprocal(d: Array) -> Array:
    """Of the scale before it is rounded to float16."""
    return np.asarray(np.where(d == 0, d, 1 / d))


def _truncated(numbers: Array) -> Array:
    """C leaves an infinity or a NaN undefined here. They become zero, as in `cast`."""
    finite = np.where(np.isfinite(numbers), numbers, np.zeros_like(numbers))
    return finite.astype(np.int8)


def _rounded_away(numbers: Array) -> Array:
    """To the nearest integer, with a tie away from zero, as C's roundf."""
    whole = np.trunc(numbers)
    carry = np.trunc(2 * (numbers - whole))  # 1 or -1 if a half or more is left
    return _truncated(whole + carry)


# Each gives the codes of the quants, of the scale and of any minimum.
ENCODERS: dict[str, Callable[[str, Array], list[Array]]] = {
    "ggml_q4_0": _signed_largest,
    "ggml_q4_1": _from_minimum,
    "ggml_q5_0": _signed_largest,
    "ggml_q5_1": _from_minimum,
    "ggml_q8_0": _symmetric,
    "ggml_tq1_0": _symmetric,
    "ggml_tq2_0": _symmetric,
    "ggml_mxfp4": _mxfp4,
    "ggml_nvfp4": _nvfp4,
    "ggml_q1_0": _mean_magnitude,
    "ggml_q2_0": _symmetric,
}
