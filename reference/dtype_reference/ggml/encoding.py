"""ggml's simple encoders, after quantize_row_*_ref in its src/ggml-quants.c at d99724f.

Every step of arithmetic is in float32. The K and IQ types search for their scales, and have no one
right answer, so there is no encoder for them here.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.decoding import finite_float32, largest_magnitudes
from dtype_reference.blocks.encoding import block_encode
from dtype_reference.casts.casting import cast, encode
from dtype_reference.dtypes import Array, lookup_any, struct_of
from dtype_reference.formats.blocks import E4M3
from dtype_reference.formats.ggml_structs import Struct, block_bytes
from dtype_reference.ggml.fields import values_of, write_codes
from dtype_reference.storage.sizes import tensor_nbytes

_E2M1_LARGEST = 6
_E2M1_SIGN = 8


def ggml_encode(dtype: str, reals: ArrayLike) -> bytes:
    """The blocks of these numbers, whose last axis must hold a whole number of blocks."""
    struct = struct_of(dtype)
    if dtype not in ENCODERS:
        raise ValueError(f"{dtype} has no one right encoding: only {', '.join(ENCODERS)} do")
    numbers = finite_float32(reals)
    size = struct.quants.length
    data = np.zeros(tensor_nbytes(dtype, numbers.shape), np.uint8)
    blocks = data.reshape(numbers.size // size, block_bytes(struct))
    # Outside float16's range, a scale becomes zero or infinite, as it does in ggml.
    with np.errstate(all="ignore"):
        codes = ENCODERS[dtype](dtype, numbers.reshape(len(blocks), size))
    for place, own in enumerate((struct.quants, *struct.scales, *struct.added)):
        write_codes(struct, own, blocks, codes[place])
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
    """Q8_0 gives the largest magnitude the quant 127, and the ternary types give it 1."""
    d = largest_magnitudes(x) / (2 ** (lookup_any(dtype).bits - 1) - 1)
    quotients = x * _reciprocal(d)
    quants = cast("float32", "int8", quotients.view(np.uint32), rounding="nearest-away")
    return [quants.view(np.int8) + struct_of(dtype).quants.zero, encode("float16", d)]


def _mxfp4(dtype: str, x: Array) -> list[Array]:
    """ggml's float32 log2 rounds up just under a power of two. This takes the exact exponent."""
    _, scales, _ = block_encode("mxfp4", x)
    return [_nearest_e2m1(struct_of(dtype), x, scales), scales]


def _nvfp4(dtype: str, x: Array) -> list[Array]:
    struct = struct_of(dtype)
    [scale] = struct.scales
    groups = x.reshape(len(x), scale.length, struct.quants.length // scale.length)
    wanted = largest_magnitudes(groups)[..., 0] / _E2M1_LARGEST
    scales = cast("float32", E4M3, wanted.view(np.uint32), rounding="nearest-away")
    # ggml_fp32_to_ue4m3 never rounds a subnormal up to a normal, and has only 448 past 240.
    scales[(scales == 0x08) & (wanted < 2.0**-6)] = 0x07
    scales[scales >= 0x78] = 0x7E
    return [_nearest_e2m1(struct, x, scales), scales]


def _nearest_e2m1(struct: Struct, x: Array, scales: Array) -> Array:
    """A tie goes toward zero, and zero is never negative."""
    [scale] = struct.scales
    d = np.repeat(values_of(scale, scales), struct.quants.length // scale.length, axis=1)
    levels = np.array(struct.quants.table[:_E2M1_SIGN])
    midpoints = (levels[:-1] + levels[1:]) / 2
    magnitudes = np.searchsorted(midpoints, np.abs(x) / d)
    magnitudes[d == 0] = 0
    negative = np.signbit(x) & (magnitudes != 0)
    return np.asarray(magnitudes + _E2M1_SIGN * negative)


def _reciprocal(d: Array) -> Array:
    """Of the scale before it is rounded to float16."""
    return np.asarray(np.where(d == 0, d, 1 / d))


def _truncated(numbers: Array) -> Array:
    return cast("float32", "uint8", numbers.view(np.uint32), rounding="toward-zero")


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
}
