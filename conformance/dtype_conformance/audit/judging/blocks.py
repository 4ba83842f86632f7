"""Judge each block of a box of weights. Without quantisation, a block is one element."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.judging import casts
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.precision import Precision
from dtype_conformance.audit.reading.tensors import Decoded, Tensor
from dtype_reference.dtypes import Array

# A block is wrong if its RMS error is this many times the expected one. Rounding gives at most 1.8.
_BLOCK_LIMIT = 4
# With GPTQ it is this many, which is twice what a layer with a huge input gives.
_MOST_MOVED = 40
# The share of a block's RMS that may go when a scale is rounded down, or chosen to clip.
_CLIPPED, _CALIBRATED_CLIPPED = 0.3, 0.6
# The most, in a block's RMS, that is given up for one input.
_MOST_GIVEN_UP = 10
# Libraries work out codes and scales in bfloat16.
_ARITHMETIC = 2.0**-8


class Blocks(NamedTuple):
    """Each is [rows, blocks]. The first three are sums of squares."""

    error: Array
    expected: Array
    energy: Array  # of the source
    wrong: Array
    lost: Array | None = None  # the wrong blocks that hold only zeros


def block_size(tensor: Tensor) -> int:
    return tensor.precision.block if tensor.precision else 1


def judge_blocks(tensor: Tensor, view: View, decoded: Decoded, source: Array) -> Blocks:
    if tensor.precision:
        return _quantised(tensor.precision, decoded, source)
    values = decoded.values
    same = (values == source) | (np.isnan(values) & np.isnan(source))
    step = casts.step(tensor.dtype, source)
    distance = np.abs(values - source)
    is_near = distance < step
    if not casts.is_plain_cast(view):
        is_near |= distance <= 2 * _ARITHMETIC * np.maximum(np.abs(source), abs(view.shift))
    wrong = ~(same | is_near | casts.is_flushed(tensor.dtype, values, source))
    wrong &= ~casts.is_infinite_in_both(tensor.dtype, values, source)
    counted = np.isfinite(source) & (np.abs(source) < casts.MASK)
    error = np.where(counted & ~same, np.square(distance, dtype=np.float64), 0)
    expected = np.where(counted & ~same, np.square(step, dtype=np.float64) / 12, 0)
    return Blocks(error, expected, np.where(counted, np.square(source, dtype=np.float64), 0), wrong)


def _quantised(precision: Precision, decoded: Decoded, source: Array) -> Blocks:
    size = precision.block
    values, source = decoded.values, source.astype(np.float32, copy=False)
    error, energy = _squares(values - source, size), _squares(source, size)
    counts = np.minimum(size, source.shape[1] - size * np.arange(error.shape[1]))
    floor = decoded.floor
    least = _squares(floor, size) if isinstance(floor, np.ndarray) else floor**2 * counts
    expected = _of_groups(precision, source, counts) + precision.of_rms**2 * energy + least

    if precision.encoder != "rounds":
        wrong, expected = _wrong_if_calibrated(precision, values - source, error, expected, energy)
    else:
        clipped = _CLIPPED if precision.may_clip else 2 * _ARITHMETIC
        wrong = ~(error <= np.maximum(_BLOCK_LIMIT**2 * expected, clipped**2 * energy))

    # With few bits, a lost block is within those limits. Yet no encoder loses its largest weight.
    lost = error >= energy / 2
    if lost.any():
        is_owed = energy > np.maximum(100 * least, 4 * expected if precision.group > size else 0)
        is_empty = is_owed & (_squares(values, size) == 0)
        if decoded.codes is not None:
            is_far = (counts >= 16) & (error > _BLOCK_LIMIT**2 * expected)
            is_empty |= is_far & (_squares(decoded.codes, size) == 0)
        lost &= is_empty

    # No format says what becomes of a block whose source is not finite.
    is_open = ~np.isfinite(energy + expected)
    if is_open.any():
        for sums in error, expected, energy, wrong, lost:
            sums[is_open] = 0
    return Blocks(error, expected, energy, wrong | lost, lost)


def _wrong_if_calibrated(
    precision: Precision, differences: Array, error: Array, expected: Array, energy: Array
) -> tuple[Array, Array]:
    """The wrong blocks, and the errors to expect, where an encoder trades weights for others."""
    # GPTQ passes each error on to the rest of its row.
    along_row = np.nan_to_num(expected, nan=0, posinf=0).mean(axis=1, keepdims=True)
    usual = np.maximum(expected, along_row)
    wrong = ~(error <= np.maximum(_BLOCK_LIMIT**2 * usual, _CALIBRATED_CLIPPED**2 * energy))
    if not wrong.any():
        return wrong, expected

    size = precision.block
    if precision.encoder != "weighs":
        # Where it has raised the usual error, the inputs that come last may take in all the rest.
        ratios = np.sqrt(error / expected)
        overall, by_row = np.median(ratios), np.median(ratios, axis=1, keepdims=True)
        is_moved = (overall > 1.1) | (precision.encoder == "moves") | (by_row > 1.5) & (by_row < 8)
        # Elsewhere it moves only a few weights of a block far.
        each = usual.repeat(size, axis=1)[:, : differences.shape[1]] / size
        far_count = _squares((differences**2 > 3**2 * each).astype(np.float32), size)
        is_moved = (is_moved & (overall < 3)) | (far_count < size / 4)
        wrong &= ~(is_moved & (error < _MOST_MOVED**2 * np.maximum(usual, energy / 100)))

    is_given_up = wrong & _keep_a_favoured_input(differences, expected / size, size)
    is_given_up &= error < _MOST_GIVEN_UP**2 * energy
    return wrong & ~is_given_up, np.where(is_given_up, error, expected)


def _keep_a_favoured_input(differences: Array, expected: Array, size: int) -> Array:
    """The blocks that keep the weight of a column which is far more exact than its format gives.

    Where one input is far larger than the rest, an importance matrix has the encoder choose the
    scale that suits that one weight, whatever becomes of the others in its block.
    """
    columns = differences.shape[1]
    shares = differences**2 / expected.repeat(size, axis=1)[:, :columns]
    # Of plain rounding, the median share is 0.75.
    is_favoured = np.median(shares, axis=0) < 0.15
    is_favoured &= len(shares) >= 4 and is_favoured.mean() < 0.25
    return np.asarray(_squares((is_favoured & (shares < 3)).astype(np.float32), size) > 0)


def _of_groups(precision: Precision, source: Array, counts: Array) -> Array | float:
    """The squared error of each block that comes of its groups' ranges."""
    group, size = precision.group, precision.block
    starts = np.arange(0, source.shape[1], group)
    if precision.of_largest:
        errors = precision.of_largest * _greatest(np.abs(source), starts)
    elif precision.of_range:
        ends = np.maximum(_greatest(source, starts), 0), np.maximum(_greatest(-source, starts), 0)
        errors = precision.of_range * (ends[0] + ends[1])
    else:
        return 0
    if group < size:
        return np.asarray(_squares(errors, size // group) * group)
    return np.asarray(errors[:, np.arange(len(counts)) * size // group] ** 2 * counts)


def _greatest(values: Array, starts: Array) -> Array:
    return np.asarray(np.maximum.reduceat(values, starts, axis=1))


def _squares(values: Array, size: int) -> Array:
    rows, columns = values.shape
    if columns % size:
        values = np.pad(values, [(0, 0), (0, -columns % size)])
    blocks = values.reshape(rows, math.ceil(columns / size), size)
    return np.asarray(np.einsum("ijk,ijk->ij", blocks, blocks))
