"""What the known recipes would make of some blocks: the yardstick for any other encoder.

A recipe here is only a choice of scales, and each number then takes the nearest code. All is worked
out in float64, apart from the reference's encoders, and no answer is held to these very scales.

The first recipe of each format is its plain one. It takes each scale from the extremes of the
numbers under it, and does not search.
"""

import math
from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.blocks.encoding import Encoding
from dtype_conformance.areas.blocks.formats import (
    FLOAT32_MARGIN,
    code_count,
    distance_to_nearest,
    levels,
    values_by_code,
)
from dtype_reference import cast, decode
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import Array, block_of, format_of, lookup_any, struct_of
from dtype_reference.formats.blocks import E4M3, E8M0
from dtype_reference.formats.ggml_numbers import Numbers, numbers_to_a_code
from dtype_reference.ggml.fields import values_of

_E4M3_LARGEST, _E4M3_SMALLEST_NORMAL = 448, 2.0**-6
# Under this amax the known NVFP4 recipes overflow a reciprocal, so any tensor scale will do.
_TINY_TENSOR = 2.0**-100


def known_errors(encoding: Encoding, blocks: Array) -> Iterator[Array]:
    """For each recipe, how far it moves each number of some of the encoding's `reals`."""
    dtype, block = encoding.dtype, lookup_any(encoding.dtype).block
    if dtype == "ggml_mxfp4" or (block and block.scale == E8M0):
        return _under_powers_of_two(dtype, blocks)
    if dtype == "nvfp4":
        return _nvfp4(dtype, blocks, _fair_tensor_scale(encoding))
    if dtype == "nf4":
        return iter([distance_to_nearest(dtype, blocks, _amax(blocks))])
    if block:
        return _defined(dtype, blocks)
    if struct_of(dtype).quants.codebook:
        return iter([_from_a_codebook(dtype, blocks)])
    return _ggml(dtype, blocks)


def plain_errors(encoding: Encoding, blocks: Array) -> Array:
    return next(known_errors(encoding, blocks))


def _under_powers_of_two(dtype: str, blocks: Array) -> Iterator[Array]:
    """`floor` and `ceil`. Every other MX recipe takes one of their two scales."""
    fraction, exponent = np.frexp(_amax(blocks))
    _, of_largest_level = math.frexp(levels(dtype)[-1])
    floor = exponent - of_largest_level
    for power in floor, floor + (fraction > 0.5):
        yield distance_to_nearest(dtype, blocks, 2.0 ** np.clip(power, -127, 127))


def _nvfp4(dtype: str, blocks: Array, tensor_scale: float) -> Iterator[Array]:
    """The nearest scale, those on either side, and torchao's, which is never subnormal."""

    def under(scales: Array) -> Array:
        return distance_to_nearest(dtype, blocks, scales * tensor_scale)

    wanted = _amax(blocks) / levels(dtype)[-1] / tensor_scale
    # These differ only where the scale lies on a tie, which may go either way.
    lower, upper = (_rounded(E4M3, wanted * (1 + side * FLOAT32_MARGIN)) for side in (-1, 1))
    yield under(lower) if np.array_equal(lower, upper) else np.maximum(under(lower), under(upper))
    below = _rounded(E4M3, wanted * (1 - FLOAT32_MARGIN), "down")
    above = _rounded(E4M3, wanted, "up")
    yield from map(under, (below, above, np.maximum(above, _E4M3_SMALLEST_NORMAL)))


def _fair_tensor_scale(encoding: Encoding) -> float:
    """The encoder's own, if it was given, is 1, or puts the largest block near the top of E4M3."""
    own = encoding.tensor_scale
    if encoding.is_scale_given:
        return own
    greatest_scale = float(np.abs(encoding.reals).max(initial=0) / levels(encoding.dtype)[-1])
    if own == 1 or not greatest_scale:
        return 1.0
    if own > 0 and (64 <= greatest_scale / own < 480 or greatest_scale < _TINY_TENSOR):
        return own
    return greatest_scale / _E4M3_LARGEST


def _defined(dtype: str, blocks: Array) -> Iterator[Array]:
    """An encoder of a user's format may round its scale either way, and may keep it normal."""
    block, largest = block_of(dtype), levels(dtype)[-1]
    scale_format = format_of(lookup_any(block.scale))
    ways: tuple[Rounding, ...] = "up", "down"
    above, below = (_rounded(block.scale, _amax(blocks) / largest, way) for way in ways)
    for scales in above, below, np.maximum(above, 2.0**scale_format.min_exponent):
        yield distance_to_nearest(dtype, blocks, scales)
    if lookup_any(block.element).format:
        return
    # An integer has one more code under zero. PyTorch spreads the range over that one too, and
    # onnxruntime gives it to the peak, with a negative scale if need be.
    every_level = np.unique(values_by_code(dtype))
    wanted = [_amax(blocks) / (largest + 0.5)]
    if scale_format.signed:
        wanted.append(_peaks(blocks) / every_level[0])
    for own in wanted:
        yield distance_to_nearest(dtype, blocks, _rounded(block.scale, own), every_level)


def _ggml(dtype: str, blocks: Array) -> Iterator[Array]:
    """Each group of a block has a scale, and perhaps a minimum. Most types have one group."""
    struct, known = struct_of(dtype), levels(dtype)
    group_count = struct.scales[-1].length
    *others, size = blocks.shape
    groups = blocks.reshape(*others, group_count, size // group_count)

    def under(wanted: Array, offsets: Array | float = 0.0) -> Array:
        scales = _stored(struct.scales, wanted)
        return distance_to_nearest(dtype, groups - offsets, scales).reshape(blocks.shape)

    if struct.added or struct.subtracted:
        least = groups.min(axis=-1, keepdims=True)
        if struct.added:
            offsets = _stored(struct.added, least)
        else:
            least = np.minimum(least, 0)
            offsets = -_stored(struct.subtracted, -least)
        yield under((groups.max(axis=-1, keepdims=True) - least) / known[-1], offsets)
    elif -known[0] > known[-1]:
        yield under(_peaks(groups) / known[0])
        if dtype == "ggml_q3_k":  # only here does it cost much to leave the least quant unused
            yield under(_amax(groups) / known[-1])
    elif dtype == "ggml_q1_0":
        yield under(np.abs(groups).mean(axis=-1, keepdims=True))
    else:
        yield under(_amax(groups) / known[-1])


def _from_a_codebook(dtype: str, blocks: Array) -> Array:
    """A group's scale gives the codebook its root mean square. Runs take the nearest entries."""
    struct = struct_of(dtype)
    entries = values_by_code(dtype).reshape(-1, numbers_to_a_code(struct.quants))
    if struct.deltas:
        entries = entries + struct.deltas.table[0]
    group_count = struct.scales[-1].length
    groups = blocks.reshape(-1, group_count, struct.quants.length // group_count)
    if struct.signs:
        groups = _without_signs(struct.signs, groups)

    wanted = np.sqrt((groups**2).mean(axis=-1, keepdims=True) / (entries**2).mean())
    multiples = np.array(struct.scales[-1].table)
    unit = _rounded("float16", wanted.max(axis=-2, keepdims=True) / multiples.max())
    divisor = np.where(unit == 0, np.inf, unit)
    counts = multiples[np.abs(wanted / divisor - multiples).argmin(axis=-1, keepdims=True)]

    runs = (groups / divisor / counts).reshape(-1, entries.shape[1])
    # The squared distance to each entry, less the run's own square, which is the same for all.
    distances = (entries**2).sum(axis=1) - 2 * runs @ entries.T
    values = entries[distances.argmin(axis=1)].reshape(groups.shape) * unit * counts
    return np.asarray(np.abs(groups - values).reshape(blocks.shape))


def _without_signs(signs: Numbers, groups: Array) -> Array:
    """The magnitudes. If a run's minuses must be even, its least number may get the wrong sign."""
    if not signs.codebook:
        return np.asarray(np.abs(groups))
    runs = groups.reshape(-1, numbers_to_a_code(signs))
    magnitudes = np.abs(runs)
    is_odd = (runs < 0).sum(axis=1) % 2 == 1
    magnitudes[is_odd, magnitudes[is_odd].argmin(axis=1)] *= -1
    return np.asarray(magnitudes.reshape(groups.shape))


def _stored(factors: tuple[Numbers, ...], wanted: Array) -> Array:
    """The nearest that ggml's fields can hold to a number for each group, [..., groups, 1]."""
    if len(factors) == 1:
        return _rounded(E4M3 if factors[0].table else factors[0].dtype, wanted)
    # In a K type each group has a small integer, which multiplies one float16 of the block.
    _, integers = factors
    largest = values_of(integers, np.arange(code_count(integers))).max()
    unit = _rounded("float16", np.abs(wanted).max(axis=-2, keepdims=True) / largest)
    counts = np.rint(wanted / np.where(unit == 0, np.inf, unit))
    return np.asarray(unit * counts.clip(-largest, largest))


def _rounded(dtype: str, numbers: Array, rounding: Rounding = "nearest-even") -> Array:
    codes = cast("float64", dtype, numbers.view(np.uint64), rounding=rounding, overflow="saturate")
    return decode(dtype, codes)


def _amax(blocks: Array) -> Array:
    return np.asarray(np.abs(blocks).max(axis=-1, keepdims=True))


def _peaks(blocks: Array) -> Array:
    """The first number of the largest magnitude in each, with its sign."""
    return np.take_along_axis(blocks, np.abs(blocks).argmax(axis=-1, keepdims=True), axis=-1)
