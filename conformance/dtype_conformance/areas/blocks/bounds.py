"""How far a number may move when it is encoded. docs/blocks.md gives the reasons.

No one answer is right, so an answer is set beside those of the known recipes, block by block. It is
judged by what comes back, and not by how that was reached: a block that is no worse than the plain
recipe's never fails. Encoders that search weigh errors in different ways, so "no worse" may be by
the largest error, the mean square error or the mean error.

A block's bound is loose, since one block may be unlucky. `precision` is the tight one.
"""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.blocks.encoding import Encoding
from dtype_conformance.areas.blocks.formats import (
    FLOAT32_MARGIN,
    MARGINS,
    SMALLEST_NORMAL,
    code_count,
    levels,
)
from dtype_conformance.areas.blocks.recipes import known_errors, plain_errors
from dtype_reference.dtypes import Array, lookup_any
from dtype_reference.formats.blocks import E8M0
from dtype_reference.formats.ggml_structs import Struct
from dtype_reference.ggml.encoding import ENCODERS

_FLOAT16_STEP, _FLOAT16_SMALLEST = 2.0**-10, 2.0**-24
_E4M3_SMALLEST = 2.0**-9
# To lose a bit doubles the error. Sound encoders stay well under this, and luck adds little.
_MOST_RATIO = 1.3
_ROOM_FOR_ROUNDING = 1.02  # over a known recipe that is coarser than that
# With an importance matrix, ggml's search for these may clamp a number that matters little by two
# steps. The scale that it then fits can add another.
_FITTED = "ggml_q4_0", "ggml_q4_1", "ggml_q5_0", "ggml_q5_1"
_MOST_TRADED_STEPS = 3


class Precision(NamedTuple):
    """Root mean square errors over a whole matrix, as multiples of the plain recipe's."""

    ratio: float
    limit: float
    is_coarse: Array  # for each block, whether its own ratio is past the limit


def errors(encoding: Encoding) -> Array:
    """How far each number moved. A subnormal may be flushed, in whole or in part."""
    moved = np.abs(encoding.values - encoding.reals)
    is_tiny = np.abs(encoding.reals) < SMALLEST_NORMAL
    values, reals, distances = encoding.values[is_tiny], encoding.reals[is_tiny], moved[is_tiny]
    is_flushed = np.abs(values) + distances <= np.abs(reals)
    moved[is_tiny] = np.where(is_flushed, 0, distances)
    return np.asarray(moved)


def tie_margin(encoding: Encoding) -> Array:
    """How much further than the nearest code a number may land, when it is close to a tie."""
    struct = lookup_any(encoding.dtype).struct
    if struct and struct.scales[0].dtype == "float16":
        # ggml chooses the quants first, and only then rounds the scale and the minimum.
        largest = np.abs(levels(encoding.dtype)).max()
        reach = largest * np.abs(encoding.scales) + np.abs(encoding.offsets)
        return np.asarray(
            reach * (_FLOAT16_STEP + FLOAT32_MARGIN) + (largest + 1) * _FLOAT16_SMALLEST
        )
    return _rounding_margin(encoding, encoding.reals)


def is_better_than_plain(encoding: Encoding, chosen: Array) -> Array:
    """Whether each chosen block has a smaller mean square error than under the plain recipe."""
    plain = plain_errors(encoding, encoding.reals[chosen])
    return np.asarray(root_mean_square(errors(encoding)[chosen]) < root_mean_square(plain))


def is_a_trade(encoding: Encoding, chosen: Array) -> Array:
    """Whether each chosen block gives up something on some numbers for the sake of others.

    An encoder that knows which numbers matter does so, as ggml's does with an importance matrix.
    Its numbers keep their order, and each known recipe leaves at least one of them further off.
    """
    blocks, moved = encoding.reals[chosen], errors(encoding)[chosen]
    in_order = np.take_along_axis(encoding.values[chosen], blocks.argsort(axis=-1), axis=-1)
    is_trade = (np.diff(in_order, axis=-1) >= 0).all(axis=-1)
    margin = _rounding_margin(encoding, blocks)
    for known in known_errors(encoding, blocks):
        # A subnormal that is flushed counts as exact, and is no gain.
        is_gain = (moved + margin < known) & (np.abs(blocks) >= SMALLEST_NORMAL)
        is_trade &= is_gain.any(axis=-1)
    return np.asarray(is_trade)


def worse_than_any_recipe(encoding: Encoding) -> tuple[Array, Array]:
    """For each block, whether it is. For each that is, the bound on its error."""
    moved = errors(encoding)
    if struct := lookup_any(encoding.dtype).struct:
        is_worse, bound = _past_a_step(encoding, struct, moved)
    else:
        is_worse, bound = _past_the_known_recipes(encoding, moved)
    blocks, moved = encoding.reals[is_worse], moved[is_worse]
    plain = plain_errors(encoding, blocks) + _rounding_margin(encoding, blocks)
    is_worse[is_worse] = (
        (moved.max(axis=-1) > plain.max(axis=-1))
        & (root_mean_square(moved) > root_mean_square(plain))
        & (moved.mean(axis=-1) > plain.mean(axis=-1))
    )
    return is_worse, bound


def precision(encoding: Encoding) -> Precision | None:
    """None if the plain recipe is exact. No known recipe is past the limit, however coarse."""
    own = root_mean_square(errors(encoding))
    known = np.array([root_mean_square(one) for one in known_errors(encoding, encoding.reals)])
    plain, worst = known[0], known.max(axis=0)
    if not plain.any():
        return None
    ratio = float(np.linalg.norm(own) / np.linalg.norm(plain))
    worst_ratio = float(np.linalg.norm(worst) / np.linalg.norm(plain))
    limit = max(_MOST_RATIO, worst_ratio * _ROOM_FOR_ROUNDING)
    return Precision(ratio, limit, own > limit * plain)


def root_mean_square(moved: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", moved, moved) / moved.shape[-1]))


def _rounding_margin(encoding: Encoding, reals: Array) -> Array:
    block = lookup_any(encoding.dtype).block
    is_exact = block and block.scale == E8M0  # a power of two
    return np.asarray(np.abs(reals) * (0 if is_exact else MARGINS[encoding.real_dtype]))


def _past_the_known_recipes(encoding: Encoding, moved: Array) -> tuple[Array, Array]:
    """Both by its largest error and by its mean square error."""
    margin = tie_margin(encoding)
    largest = moved.max(axis=-1)
    bound = (plain_errors(encoding, encoding.reals) + margin).max(axis=-1)
    # Only the few blocks that are past the plain recipe need the others.
    is_past = largest > bound
    known = np.array([*known_errors(encoding, encoding.reals[is_past])]) + margin[is_past]
    bound[is_past] = known.max(axis=(0, -1))
    is_past[is_past] = root_mean_square(moved[is_past]) > root_mean_square(known).max(axis=0)
    return is_past & (largest > bound), bound


def _past_a_step(encoding: Encoding, struct: Struct, moved: Array) -> tuple[Array, Array]:
    step, rounding = _ggml_step(encoding.dtype, struct, np.abs(encoding.reals).max(axis=-1))
    if encoding.dtype in ENCODERS:
        largest = moved.max(axis=-1)
        is_past = largest > step + rounding
        if encoding.dtype in _FITTED:
            may_trade = is_past & (largest <= _MOST_TRADED_STEPS * step + rounding)
            is_past[may_trade] = ~is_a_trade(encoding, may_trade)
        return is_past, step + rounding
    # An encoder that searches may give up one number for the sake of the others. At two bits
    # a step is so wide that a block of zeros would be within it.
    bound = np.minimum(step, 0.9 * root_mean_square(encoding.reals)) + rounding
    return root_mean_square(moved) > bound, bound


def _ggml_step(dtype: str, struct: Struct, amax: Array) -> tuple[Array, Array | float]:
    """The widest step of a grid from -amax to amax, and what is lost in rounding its scale."""
    largest = float(np.abs(levels(dtype)).max())
    if dtype == "ggml_mxfp4":
        return amax / 4, 2.0**-129
    if dtype == "ggml_nvfp4":
        return amax / 4, largest * _E4M3_SMALLEST
    largest *= math.prod(code_count(numbers) for numbers in struct.scales[1:])
    step = amax / 2 ** (lookup_any(dtype).bits - 1)
    return step, 2 * (amax * _FLOAT16_STEP + largest * _FLOAT16_SMALLEST)
