"""Numbers to encode. Each block is built around its peak, the number of the largest magnitude."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from dtype_conformance.areas.blocks.formats import block_size, levels, scale_exponents
from dtype_conformance.planning.grids import noise_words
from dtype_reference.dtypes import BUILT_IN, Array, lookup_any

# As [rows, blocks in a row]: square and lopsided, and past the tiles of kernels by one.
SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (3, 5), (5, 3), (1, 9), (17, 1), (1, 33), (130, 1))
# A long list of blocks is cut into calls of these shapes. A small one comes first.
_CALLS = ((1, 1), (20, 3), (4, 15), (60, 1), (12, 5), (1, 60))


def exponent_range(dtype: str, kind: str) -> range:
    """The exponents of the peaks that are "tiny", "usual" or "huge" for this dtype."""
    least, greatest, limit = -100, 100, 127
    if lookup_any(dtype).struct and dtype != "ggml_mxfp4":
        # A float16 scale, or an E4M3 one with no tensor scale, cannot follow a peak any further.
        least, greatest = (-12, 10) if dtype == "ggml_nvfp4" else (-14, 14)
        limit = greatest
    if dtype not in BUILT_IN:
        # Only the peaks that a normal scale can follow.
        held, (_, top) = scale_exponents(dtype), math.frexp(levels(dtype)[-1])
        least, greatest = max(held.start + top, least), min(held.stop + top - 3, greatest)
        greatest = max(least, greatest)
    # Where every scale is zero, a few exponents say as much as all.
    tiny = range(-149, least, 1 if least < -99 else 7)
    return {"tiny": tiny, "usual": range(least, greatest + 1)}.get(
        kind, range(greatest + 1, limit + 1)
    )


def peaks(dtype: str, kind: str) -> Array:
    """On and beside each power of two, and each point where a recipe changes its scale."""
    magnitudes = np.ldexp(np.float32(1), np.array(exponent_range(dtype, kind), np.int32))
    if kind == "usual":
        magnitudes = np.concatenate([thresholds(), magnitudes])
    bits = magnitudes.view(np.uint32).astype(np.int64)[:, np.newaxis] + (0, -1, 1)
    if kind == "huge" and bits.size:
        bits = np.append(bits, [0x7F400000, 0x7F600000, 0x7F7FFFFF])  # on to float32's limit
    magnitudes = bits[bits > 0].astype(np.uint32).view(np.float32)
    return np.asarray(np.where(np.arange(magnitudes.size) % 2, -magnitudes, magnitudes))


def thresholds() -> Array:
    """Between 1 and 2, every element's largest value and the ties under 2."""
    sixteenths = 1 + np.arange(16) / 16
    return np.append(sixteenths, 2 - 2.0 ** -np.arange(5, 9)).astype(np.float32)


def any_peaks(label: str, count: int, exponents: range = range(-4, 5)) -> Array:
    words = noise_words(f"peaks {label}", count)
    significands = 1 + (words >> 8) % 2**23 / 2**23
    signs = np.where(words < 0, -1, 1)
    powers = exponents.start + words % 251 % len(exponents)
    return np.asarray(np.ldexp(signs * significands, powers), np.float32)


def blocks_around(peaks: Array, size: int, label: str) -> Array:
    """A block for each peak, which takes every position with each sign in turn.

    The other numbers are smaller. Many have few bits, so they lie on a tie or one step beside it.
    """
    count = len(peaks)
    words = noise_words(f"blocks {label}", count * size).reshape(count, size)
    fields = [(words >> shift) & 0xFF for shift in (0, 8, 16, 24)]
    kept_bits = np.take((1, 2, 3, 4, 4, 7, 23, 23), fields[0] % 8)
    significands = 1 + (((words >> 32) & 2**23 - 1) >> 23 - kept_bits) / 2.0**kept_bits
    drops = np.where(fields[1] < 192, fields[1] % 4, fields[2] % 36)
    _, exponents = np.frexp(peaks[:, np.newaxis])
    magnitudes = np.ldexp(significands, exponents - 1 - drops).astype(np.float32)
    nudges = np.take((0, 0, 1, -1), fields[3] % 4) * (magnitudes > 0)
    magnitudes = (magnitudes.view(np.int32) + nudges).astype(np.int32).view(np.float32)
    limit = np.abs(peaks[:, np.newaxis])
    magnitudes = np.where(magnitudes < limit, magnitudes, magnitudes / 4)
    magnitudes[fields[3] >= 248] = 0
    blocks = np.where(words < 0, -magnitudes, magnitudes)
    blocks[::5] = np.copysign(blocks[::5], peaks[::5, np.newaxis])
    blocks[np.arange(count), np.arange(count) // 2 % size] = peaks
    return np.asarray(blocks)


def matrix(dtype: str, rows: int, columns: int, label: str = "") -> Array:
    """Blocks of unlike sizes, of which a row's last may be short."""
    size = block_size(dtype)
    label, per_row = f"{label} {rows} {columns}", -(-columns // size)
    blocks = blocks_around(any_peaks(label, rows * per_row), size, label)
    return np.ascontiguousarray(blocks.reshape(rows, per_row * size)[:, :columns])


def in_calls(*arrays: Array) -> Iterator[list[Array]]:
    """Arrays with an entry for each block, cut alike into matrices of a few dozen blocks."""
    start, count = 0, len(arrays[0])
    for rows, per_row in cycle(_CALLS):
        if start == count:
            return
        end = min(start + rows * per_row, count)
        height = rows if end - start == rows * per_row else end - start
        yield [array[start:end].reshape(height, -1) for array in arrays]
        start = end
