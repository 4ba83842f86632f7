"""Judge each block of a box of weights. In a tensor that is not quantised, a block is an element."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.audit.judging import casts
from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.precision import Precision
from dtype_conformance.audit.reading.tensors import Decoded, Tensor
from dtype_reference.dtypes import Array

# A block is wrong if its RMS error is this many times the expected one. Rounding gives at most 1.8.
_BLOCK_LIMIT, _CALIBRATED_BLOCK_LIMIT = 4, 5
# The share of a block's RMS that may go when a scale is rounded down, or chosen to clip.
_CLIPPED, _CALIBRATED_CLIPPED = 0.3, 0.6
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

    limit = _BLOCK_LIMIT**2 * expected
    clipped = _CLIPPED if precision.may_clip else 2 * _ARITHMETIC
    if precision.is_calibrated:
        # GPTQ passes each error on to the rest of its row.
        along_row = np.nan_to_num(expected, nan=0, posinf=0).mean(axis=1, keepdims=True)
        limit = _CALIBRATED_BLOCK_LIMIT**2 * np.maximum(expected, along_row)
        clipped = _CALIBRATED_CLIPPED
    wrong = ~(error <= np.maximum(limit, clipped**2 * energy))

    # With few bits, a block of zeros is within that limit. Yet no encoder loses its largest weight.
    lost = (error == energy) & (energy > (4 * expected if precision.group > size else 100 * least))
    if lost.any():
        lost &= _squares(values, size) == 0

    # No format says what becomes of a block whose source is not finite.
    is_open = ~np.isfinite(energy + expected)
    if is_open.any():
        for sums in error, expected, energy, wrong, lost:
            sums[is_open] = 0
    return Blocks(error, expected, energy, wrong | lost, lost)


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
