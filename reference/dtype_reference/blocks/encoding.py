"""The known recipes for encoding a block format. Every step of arithmetic is in float32.

A recipe chooses each block's scale from its amax, the largest magnitude in it. Each element is then
divided by that scale, and takes the nearest code.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.decoding import (
    element_values,
    finite_float32,
    largest_magnitudes,
    split_into_blocks,
)
from dtype_reference.casts.casting import cast, decode
from dtype_reference.dtypes import Array, block_of, limits, lookup
from dtype_reference.formats.blocks import E4M3, E8M0, BlockFormat

# By the kind of format, with the usual one first.
RECIPES = {
    "mx": ("floor", "ceil", "even", "rceil"),
    "nvfp4": ("torchao", "modelopt", "compressed-tensors", "no-tensor-scale"),
    "nf4": ("bitsandbytes",),
    "other": ("absmax",),
}

_E8M0_BIAS = 127
_E2M1_LARGEST = 6
_E4M3_LARGEST = 448
_E4M3_SMALLEST_NORMAL = 2.0**-6
_E4M3_SMALLEST = 2.0**-9
# No recipe says what to do under this amax, where a tensor scale's reciprocal soon overflows.
_LEAST_TENSOR_AMAX = 2.0**-104
_LEAST_NF4_DIVISOR = 1e-38


def block_encode(
    dtype: str, reals: ArrayLike, *, recipe: str | None = None
) -> tuple[Array, Array, float]:
    """The codes [rows, columns], the scales [rows, blocks] and the tensor scale of a matrix."""
    block = block_of(dtype)
    recipes = recipes_of(dtype)
    recipe = recipe or recipes[0]
    if recipe not in recipes:
        raise ValueError(f"the recipes for {dtype} are {', '.join(recipes)}, not {recipe!r}")
    matrix = finite_float32(reals)
    blocks = split_into_blocks(block, matrix)
    if recipe in RECIPES["mx"]:
        codes, scales, tensor_scale = _mx(block, blocks, recipe)
    elif dtype == "nvfp4":
        codes, scales, tensor_scale = _nvfp4(block, blocks, recipe)
    elif dtype == "nf4":
        codes, scales, tensor_scale = _nf4(block, blocks)
    else:
        codes, scales, tensor_scale = _absmax(block, blocks)
    rows, block_count, _ = blocks.shape
    _, columns = matrix.shape
    filled = codes.reshape(rows, block_count * block.size)
    return filled[:, :columns], scales[..., 0], tensor_scale


def recipes_of(dtype: str) -> tuple[str, ...]:
    block = block_of(dtype)
    if dtype in ("nvfp4", "nf4"):
        return RECIPES[dtype]
    if block.scale == E8M0 and (block.codebook or lookup(block.element).format):
        return RECIPES["mx"]
    return RECIPES["other"]


def _mx(block: BlockFormat, blocks: Array, recipe: str) -> tuple[Array, Array, float]:
    largest, mantissa_bits = _mx_element(block)
    exponents = _mx_exponents(largest_magnitudes(blocks), largest, mantissa_bits, recipe)
    exponents = np.clip(exponents, -_E8M0_BIAS, _E8M0_BIAS)
    quotients = np.ldexp(blocks, -exponents)
    clamped = np.clip(quotients, -largest, largest)
    if block.codebook:
        clamped = np.ldexp(clamped, mantissa_bits)  # an integer counts steps
    scales = exponents + _E8M0_BIAS
    return _nearest(block.element, clamped), scales.astype(np.uint8), 1.0


def _mx_element(block: BlockFormat) -> tuple[float, int]:
    """An element's largest value, and how many bits follow the leading one in that."""
    fmt = lookup(block.element).format
    if fmt is None:
        return max(block.codebook), 6
    return float(element_values(block, fmt.largest)), fmt.mantissa_bits


def _mx_exponents(amax: Array, largest: float, mantissa_bits: int, recipe: str) -> Array:
    """The power of two that each block is divided by."""
    if recipe == "rceil":
        significand, exponent = _significand_and_exponent(amax / largest)
        return np.asarray(exponent + (significand > 1))
    significand, exponent = _significand_and_exponent(amax)
    _, emax = _significand_and_exponent(np.array(largest))
    if recipe == "ceil":
        exponent += significand > 1
    if recipe == "even":
        half_a_step = 2.0 ** -(mantissa_bits + 1)
        exponent += significand >= 2 - half_a_step
    return np.asarray(exponent - emax)


def _significand_and_exponent(magnitudes: Array) -> tuple[Array, Array]:
    """Each as m * 2**k, with 1 <= m < 2. Zero counts as the least scale."""
    fraction, exponent = np.frexp(np.maximum(magnitudes, 2.0**-_E8M0_BIAS))
    return 2 * fraction, exponent - 1


def _nvfp4(block: BlockFormat, blocks: Array, recipe: str) -> tuple[Array, Array, float]:
    """The recipes differ in the order of their operations, and in the least scale."""
    amax = largest_magnitudes(blocks)
    tensor_amax = amax.max(initial=_LEAST_TENSOR_AMAX, keepdims=True)
    # The largest block is to get the largest scale.
    tensor_scale = tensor_amax / (_E2M1_LARGEST * _E4M3_LARGEST)
    if recipe == "torchao":
        wanted = amax / _E2M1_LARGEST / tensor_scale
        scales = _nearest(E4M3, np.maximum(wanted, _E4M3_SMALLEST_NORMAL))
        quotients = blocks * (1 / tensor_scale / _values(scales))
    elif recipe == "modelopt":
        wanted = amax / (_E2M1_LARGEST * tensor_scale)
        wanted[wanted == 0] = 1
        scales = _nearest(E4M3, np.maximum(wanted, _E4M3_SMALLEST))
        quotients = blocks / (_values(scales) * tensor_scale)
        quotients[quotients == 0] = 0  # -0 loses its sign
    elif recipe == "compressed-tensors":
        inverse = 1 / tensor_amax * (_E2M1_LARGEST * _E4M3_LARGEST)
        scales = _nearest(E4M3, inverse * (amax / _E2M1_LARGEST))
        scales[scales == 0] = _nearest(E4M3, np.array(0.125, np.float32))
        quotients = blocks / (_values(scales) / inverse)
        quotients[quotients == 0] = 0
        tensor_scale = 1 / inverse
    else:
        scales = _nearest(E4M3, amax / _E2M1_LARGEST)
        quotients = np.where(scales == 0, 0, blocks / np.maximum(_values(scales), _E4M3_SMALLEST))
        tensor_scale = np.ones_like(tensor_scale)
    return _nearest(block.element, quotients), scales, tensor_scale.item()


def _nf4(block: BlockFormat, blocks: Array) -> tuple[Array, Array, float]:
    amax = largest_magnitudes(blocks)
    quotients = blocks * (1 / np.maximum(amax, _LEAST_NF4_DIVISOR))
    levels = np.array(block.codebook, np.float32)
    midpoints = (levels[:-1] + levels[1:]) / 2
    codes = np.searchsorted(midpoints, quotients)  # a tie takes the lower code
    return codes.astype(np.uint8), amax.view(np.uint32), 1.0


def _absmax(block: BlockFormat, blocks: Array) -> tuple[Array, Array, float]:
    """The least scale under which the amax needs no clamping. Its arithmetic is in float64."""
    element = lookup(block.element)
    largest = element.format.largest if element.format else limits(element)[1]
    wanted = largest_magnitudes(blocks) / decode(element.name, [largest])
    scales = cast(
        "float64", block.scale, wanted.view(np.uint64), rounding="up", overflow="saturate"
    )
    factors = decode(block.scale, scales)
    quotients = blocks / np.where(factors == 0, np.inf, factors)
    return (
        cast("float64", element.name, quotients.view(np.uint64), overflow="saturate"),
        scales,
        1.0,
    )


def _nearest(dtype: str, numbers: Array) -> Array:
    return cast("float32", dtype, numbers.view(np.uint32), overflow="saturate")


def _values(scales: Array) -> Array:
    return decode(E4M3, scales).astype(np.float32)
