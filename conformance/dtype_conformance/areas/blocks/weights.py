"""Numbers to encode. Each block is built around its peak, the number of the largest magnitude."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from dtype_conformance.areas.blocks.formats import block_size, levels, scale_exponents
from dtype_conformance.planning.grids import noise, noise_words
from dtype_reference.dtypes import BUILT_IN, Array, lookup_any
from dtype_spec.defined import cache_by_dtype

# As [rows, blocks in a row]: square and lopsided, and past the tiles of kernels by one.
SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (3, 5), (5, 3), (1, 9), (17, 1), (1, 33), (130, 1))
# A long list of blocks is cut into calls of these shapes. A small one comes first.
_CALLS = ((1, 1), (20, 3), (4, 15), (60, 1), (12, 5), (1, 60))
_MANTISSA_BITS, _LEAST_EXPONENT = 23, -149  # of float32
# How many bits of its mantissa a number keeps.
_KEPT_BITS = 1, 2, 3, 4, 4, 7, 23, 23
# Whole tiles, so that any kernel takes it, and whole blocks of every built-in format.
_REALISTIC_SHAPE = 128, 256
_WEIGHT_EXPONENT = -6


def exponent_range(dtype: str, kind: str) -> range:
    """The exponents of the peaks that are "tiny", "usual" or "huge" for this dtype."""
    least, greatest, limit = -100, 100, 127
    if lookup_any(dtype).struct and dtype != "ggml_mxfp4":
        # A float16 scale, or an E4M3 one with no tensor scale, cannot follow a peak any further.
        least, greatest = (-12, 10) if dtype == "ggml_nvfp4" else (-14, 14)
        limit = greatest
    if lookup_any(dtype).block and dtype not in BUILT_IN:
        # Only the peaks that a normal scale can follow.
        of_scales = scale_exponents(dtype)
        _, of_largest_level = math.frexp(levels(dtype)[-1])
        least = max(of_scales.start + of_largest_level, least)
        greatest = min(of_scales.stop + of_largest_level - 3, greatest)
        greatest = max(least, greatest)
    if kind == "tiny":
        # Where every scale is zero, a few exponents say as much as all.
        step = 1 if least < -99 else 7
        return range(_LEAST_EXPONENT, least, step)
    if kind == "usual":
        return range(least, greatest + 1)
    return range(greatest + 1, limit + 1)


def peaks(dtype: str, kind: str) -> Array:
    """Peaks on and beside each power of two, and each point where a recipe changes its scale."""
    exponents = np.array(exponent_range(dtype, kind), np.int32)
    centres = np.ldexp(np.float32(1), exponents)
    if kind == "usual":
        centres = np.concatenate([thresholds(), centres])
    codes = centres.view(np.int32)[:, np.newaxis] + (0, -1, 1)
    if kind == "huge" and codes.size:
        codes = np.append(codes, [0x7F400000, 0x7F600000, 0x7F7FFFFF])  # on to float32's limit
    result = codes[codes > 0].astype(np.uint32).view(np.float32)
    result[1::2] *= -1
    return np.asarray(result)


def thresholds() -> Array:
    """Between 1 and 2, every element's largest value and the ties under 2."""
    sixteenths = 1 + np.arange(16) / 16
    return np.append(sixteenths, 2 - 2.0 ** -np.arange(5, 9)).astype(np.float32)


def any_peaks(label: str, count: int, exponents: range = range(-4, 5)) -> Array:
    """`count` float32 numbers with any sign and mantissa, and one of these exponents."""
    words = noise_words(f"peaks {label}", count)
    mantissas = (words >> 8) % 2**_MANTISSA_BITS
    significands = 1 + mantissas / 2**_MANTISSA_BITS
    signs = np.where(words < 0, -1, 1)
    powers = exponents.start + words % 251 % len(exponents)
    return np.asarray(np.ldexp(signs * significands, powers), np.float32)


def blocks_around(peaks: Array, size: int, label: str) -> Array:
    """A block of `size` numbers for each peak, which takes each position twice in turn.

    The other numbers are smaller. Many have few bits, so they lie on a tie or one step beside it.
    """
    count = len(peaks)
    words = noise_words(f"blocks {label}", count * size).reshape(count, size)
    magnitudes = _magnitudes_under(np.abs(peaks[:, np.newaxis]), words)
    blocks = np.where(words < 0, -magnitudes, magnitudes)
    # In every fifth block, all the numbers have the peak's sign.
    blocks[::5] = np.copysign(blocks[::5], peaks[::5, np.newaxis])
    block_numbers = np.arange(count)
    positions = block_numbers // 2 % size
    blocks[block_numbers, positions] = peaks
    return np.asarray(blocks)


def _magnitudes_under(amax: Array, words: Array) -> Array:
    """A float32 under its block's amax for each random word, whose low bytes serve as dice."""
    precision_die, near_die, far_die, nudge_die = (
        (words >> shift) & 0xFF for shift in (0, 8, 16, 24)
    )

    kept_bits = np.take(_KEPT_BITS, precision_die % len(_KEPT_BITS))
    mantissas = (words >> 32) % 2**_MANTISSA_BITS
    short_mantissas = mantissas >> (_MANTISSA_BITS - kept_bits)
    significands = 1 + short_mantissas / 2.0**kept_bits

    # Three in four lie within a few powers of two of the peak, and the rest may lie far under it.
    powers_under = np.where(near_die < 192, near_die % 4, far_die % 36)
    _, past_the_peak = np.frexp(amax)
    exponents = past_the_peak - 1 - powers_under
    magnitudes = np.ldexp(significands, exponents).astype(np.float32)

    # Half of them move to the next float32, up or down.
    nudges = np.take((0, 0, 1, -1), nudge_die % 4)
    nudges[magnitudes == 0] = 0
    codes = magnitudes.view(np.int32) + nudges
    magnitudes = codes.astype(np.int32).view(np.float32)

    magnitudes[magnitudes >= amax] /= 4
    magnitudes[nudge_die >= 248] = 0
    return np.asarray(magnitudes)


def matrix(dtype: str, rows: int, columns: int, label: str = "") -> Array:
    """Blocks of unlike sizes, of which a row's last may be short."""
    size = block_size(dtype)
    per_row = math.ceil(columns / size)
    label = f"{label} {rows} {columns}"
    blocks = blocks_around(any_peaks(label, rows * per_row), size, label)
    return np.ascontiguousarray(blocks.reshape(rows, per_row * size)[:, :columns])


def realistic(dtype: str) -> Array:
    """A layer's weights: near 0.02 in size, with heavy tails, and in rows of unlike spreads.

    They follow Student's t with five degrees of freedom, and lie where the dtype's scales can.
    """
    numbers = _heavy_tailed()
    usual = exponent_range(dtype, "usual")
    exponent = max(min(_WEIGHT_EXPONENT, usual[-1] - 4), min(usual[0] + 1, usual[-1]))
    size = block_size(dtype)
    whole_blocks = np.resize(numbers, (len(numbers), math.ceil(numbers.shape[1] / size) * size))
    return np.asarray(np.ldexp(whole_blocks, exponent))


@cache_by_dtype
def _heavy_tailed() -> Array:
    """Only sums of integers and correctly rounded steps, so that every machine gets the same."""
    rows, columns = _REALISTIC_SHAPE
    dice = np.frombuffer(noise("realistic", 2 * 4 * 6 * rows * columns), "<i2")
    bell, *others = dice.reshape(4, 6, rows, columns).sum(axis=0, dtype=np.int64)
    spreads = np.sqrt(sum(other**2 for other in others) / len(others))
    row_sizes = 0.75 + np.arange(rows) * 37 % 64 / 128
    return np.asarray(bell / spreads * row_sizes[:, np.newaxis], np.float32)


def in_calls(*arrays: Array) -> Iterator[list[Array]]:
    """Arrays with an entry for each block, cut alike into matrices of a few dozen blocks."""
    start, count = 0, len(arrays[0])
    for rows, per_row in cycle(_CALLS):
        if start == count:
            return
        end = min(start + rows * per_row, count)
        is_full = end - start == rows * per_row
        height = rows if is_full else end - start
        yield [array[start:end].reshape(height, -1) for array in arrays]
        start = end
