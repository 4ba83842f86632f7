"""How far a number may move when it is encoded. docs/blocks.md gives the reasons.

No one answer is right, so each bound is what the worst legitimate encoder would do. For MX, NVFP4
and NF4, a block is rounded under each scale that a known recipe gives it, and the worst result is
the bound. For ggml's types, the bound is one step of a grid that spans the block.

Every bound errs on the side of the encoder: it may let a poor one pass, and must fail no sound one.
"""

import math

import numpy as np

from dtype_conformance.areas.blocks.encoding import Encoding
from dtype_conformance.areas.blocks.formats import (
    SMALLEST_NORMAL,
    code_count,
    distance_to_nearest,
    levels,
)
from dtype_reference import cast, decode
from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import Array, block_of, format_of, lookup_any
from dtype_reference.formats.blocks import E8M0
from dtype_reference.formats.ggml_structs import Struct
from dtype_reference.ggml.encoding import ENCODERS

# A few roundings to float32, of a reciprocal and of the products, move a quotient by this share.
_FLOAT32_MARGIN = 2.0**-19
_FLOAT16_STEP, _FLOAT16_SMALLEST = 2.0**-10, 2.0**-24
_E4M3_SMALLEST = 2.0**-9
# Under this amax the known NVFP4 recipes overflow a reciprocal, so any tensor scale will do.
_TINY_TENSOR = 2.0**-100


def errors(encoding: Encoding) -> Array:
    """How far each number moved. A subnormal may be flushed, in whole or in part."""
    moved = np.abs(encoding.values - encoding.reals)
    magnitudes = np.abs(encoding.reals)
    is_flushed = (magnitudes < SMALLEST_NORMAL) & (np.abs(encoding.values) + moved <= magnitudes)
    return np.asarray(np.where(is_flushed, 0, moved))


def tie_margin(encoding: Encoding) -> Array | float:
    """How much further than the nearest code a number may land, when it is close to a tie."""
    struct = lookup_any(encoding.dtype).struct
    if struct and struct.scales[0].dtype == "float16":
        # ggml chooses the quants first, and only then rounds the scale and the minimum.
        largest = np.abs(levels(encoding.dtype)).max()
        reach = largest * np.abs(encoding.scales) + np.abs(encoding.offsets)
        return np.asarray(
            reach * (_FLOAT16_STEP + _FLOAT32_MARGIN) + (largest + 1) * _FLOAT16_SMALLEST
        )
    if not struct and block_of(encoding.dtype).scale == E8M0:
        return 0.0  # to divide by a power of two is exact
    return np.asarray(np.abs(encoding.reals) * _FLOAT32_MARGIN)


def worse_than_any_recipe(encoding: Encoding) -> tuple[Array, Array]:
    """For each block, whether it is, and the bound on its error."""
    moved = errors(encoding)
    amax = np.abs(encoding.reals).max(axis=-1, keepdims=True)
    if struct := lookup_any(encoding.dtype).struct:
        step, rounding = _ggml_step(encoding.dtype, struct, amax[..., 0])
        if encoding.dtype in ENCODERS:
            return moved.max(axis=-1) > step + rounding, step + rounding
        # An encoder that searches may give up one number for the sake of the others. At two bits
        # a step is so wide that a block of zeros would be within it.
        bound = np.minimum(step, 0.9 * _root_mean_square(encoding.reals)) + rounding
        return _root_mean_square(moved) > bound, bound
    scales = _known_scales(encoding, amax)
    known = np.array([distance_to_nearest(encoding.dtype, encoding.reals, s) for s in scales])
    known += tie_margin(encoding)
    bound = known.max(axis=(0, -1))
    is_worse_in_the_mean = _root_mean_square(moved) > _root_mean_square(known).max(axis=0)
    return (moved.max(axis=-1) > bound) & is_worse_in_the_mean, bound


def _known_scales(encoding: Encoding, amax: Array) -> list[Array]:
    """The least and the greatest scale that a known recipe gives each block."""
    block, largest = block_of(encoding.dtype), levels(encoding.dtype)[-1]
    if block.scale == E8M0:
        fraction, exponent = np.frexp(amax)
        floor = exponent - math.frexp(largest)[1]
        ceil = floor + (fraction > 0.5)
        return [2.0 ** np.clip(power, -127, 127) for power in (floor, ceil)]
    if encoding.dtype == "nf4":
        return [amax]
    if not block.has_tensor_scale:
        return _scales_beside(block.scale, amax / largest)
    scales = levels("mxfp8_e4m3")
    scales = scales[scales >= 0]
    tensor_scale = _fair_tensor_scale(encoding.tensor_scale, amax.max(initial=0) / largest)
    above = np.searchsorted(scales, amax / largest / tensor_scale).clip(1, len(scales) - 1)
    torchao = np.maximum(scales[above], 2.0**-6)
    return [own * tensor_scale for own in (scales[above - 1], scales[above], torchao)]


def _scales_beside(scale: str, wanted: Array) -> list[Array]:
    """An encoder of a user's format may round its scale either way, and may keep it normal."""
    ways: tuple[Rounding, ...] = "down", "up"
    codes = wanted.view(np.uint64)
    below, above = (
        decode(scale, cast("float64", scale, codes, rounding=way, overflow="saturate"))
        for way in ways
    )
    return [below, above, np.maximum(above, 2.0 ** format_of(lookup_any(scale)).min_exponent)]


def _fair_tensor_scale(own: float, greatest_scale: float) -> float:
    """The encoder's own, if it has none or puts the largest block near the top of E4M3."""
    if own == 1 or not greatest_scale:
        return 1.0
    if own > 0 and (64 <= greatest_scale / own < 480 or greatest_scale < _TINY_TENSOR):
        return own
    return greatest_scale / 448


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


def _root_mean_square(moved: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(moved**2, axis=-1)))
