"""Families of numbers to encode. Each serves `block_encode` and `ggml_encode` alike."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks import weights
from dtype_conformance.areas.blocks.formats import block_size, levels
from dtype_conformance.areas.blocks.pinned import settled
from dtype_conformance.planning.grids import noise_words
from dtype_reference import decode, encode
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype

# As many as a report keeps, so that `compare` can find where two libraries part.
_SHARED_WEIGHTS = 1536


def short_lengths(size: int) -> tuple[int, ...]:
    return 1, 2, 7, size // 2, size - 1, size + 1, size + size // 2, 3 * size - 2


def _peaks(dtype: str, kind: str, is_pinned: bool = False) -> Iterator[Array]:
    exponents = weights.exponent_range(dtype, kind)
    if not exponents:
        return
    yield _only_a_peak(block_size(dtype), exponents[-1])
    blocks = _blocks(dtype, kind)
    if is_pinned:
        blocks = settled(dtype, blocks)
    for [reals] in weights.in_calls(blocks):
        yield reals


def _only_a_peak(size: int, exponent: int) -> Array:
    reals = np.zeros((1, size), np.float32)
    reals[0, 0] = 1.25 * 2.0**exponent
    return reals


@cache_by_dtype
def _blocks(dtype: str, kind: str) -> Array:
    peaks, size = weights.peaks(dtype, kind), block_size(dtype)
    if kind == "usual":  # enough for every position with either sign
        peaks = np.resize(np.abs(peaks), max(len(peaks), 2 * size))
        peaks[1::2] *= -1
    blocks = weights.blocks_around(peaks, size, kind)
    if kind == "tiny":  # most underflow to zero, and their signs would only cloud a diagnosis
        blocks[blocks == 0] = 0
    return blocks


def _shapes(dtype: str) -> Iterator[Array]:
    size = block_size(dtype)
    return (weights.matrix(dtype, rows, per_row * size) for rows, per_row in weights.SHAPES)


def _short(dtype: str, rows: int) -> Iterator[Array]:
    return (weights.matrix(dtype, rows, length) for length in short_lengths(block_size(dtype)))


def _zeros(dtype: str) -> Iterator[Array]:
    """Zeros of either sign as a whole tensor, and as some blocks of one."""
    size = block_size(dtype)
    for zero in 0.0, -0.0:
        yield np.full((1, size), zero, np.float32)
        for factor in 1, 2.0**-12:
            reals = weights.matrix(dtype, 3, 3 * size) * np.float32(factor)
            reals.reshape(9, size)[::2] = zero
            yield reals
    yield np.zeros((3, 2 * size), np.float32)


def _ties_and_zeros(dtype: str) -> Iterator[Array]:
    """Each midpoint of two levels, beside a peak and its opposite, and a block of each zero."""
    size, known = block_size(dtype), levels(dtype).astype(np.float32)
    midpoints = (known[:-1] + known[1:]) / 2
    count = math.ceil(len(midpoints) / (size - 2))
    blocks = np.empty((count, size), np.float32)
    blocks[:, 1:-1] = np.resize(midpoints, (count, size - 2))
    blocks[:, 0] = np.abs(known).max()
    blocks[:, -1] = -blocks[:, 0]
    zeros = np.zeros((1, size), np.float32)
    yield np.concatenate([blocks, -blocks / 4, zeros, -zeros])


def repeats(dtype: str, rows: int, per_row: int, label: str = "") -> Array:
    """A few blocks of unlike sizes, each of which comes again among other neighbours."""
    size = block_size(dtype)
    distinct = weights.matrix(dtype, 5, size, label)
    order = noise_words(f"repeats {label}", rows * per_row) % len(distinct)
    return np.asarray(distinct[order].reshape(rows, per_row * size))


def _repeats(dtype: str) -> Iterator[Array]:
    return (repeats(dtype, *shape) for shape in ((1, 7), (7, 1), (5, 3), (2, 33)))


def _same_weights(dtype: str) -> Iterator[Array]:
    """A bell curve of bfloat16 values, as a model's weights are. Those often lie on a tie."""
    words = noise_words("weights", 4 * _SHARED_WEIGHTS).reshape(4, -1)
    uniform = (words % 2**16) / 2**16 - 0.5
    codes = encode("bfloat16", uniform.sum(axis=0) / 32)
    yield decode("bfloat16", codes).astype(np.float32).reshape(-1, 256)


def under_given_scales(dtype: str) -> Iterator[Values]:
    """A scale from calibration may fit, or leave the blocks' scales to overflow or underflow."""
    reals = weights.matrix(dtype, 16, 4 * block_size(dtype), "given")
    reals[1] = 0
    fitting = np.abs(reals).max() / np.float32(6 * 448)
    for factor in 1, 0.9, 2.0**-5, 3, 70, 5000:
        yield {"reals": reals, "tensor_scale": np.float32(fitting * factor)}
    yield {"reals": reals, "tensor_scale": np.float32(1)}


MATRICES: dict[str, Callable[[str], Iterator[Array]]] = {
    **{kind: partial(_peaks, kind=kind) for kind in ("tiny", "usual", "huge")},
    "settled": partial(_peaks, kind="usual", is_pinned=True),
    "shapes": _shapes,
    "short-block": partial(_short, rows=1),
    "short-rows": partial(_short, rows=3),
    "zeros": _zeros,
    "ties-and-zeros": _ties_and_zeros,
    "repeats": _repeats,
    "same-weights": _same_weights,
    "realistic": lambda dtype: iter([weights.realistic(dtype)]),
}
