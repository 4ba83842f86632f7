"""The known recipes for encoding a block format. Every step of arithmetic is in float32.

A recipe chooses each block's scale from its amax, the largest magnitude in it. Each element is then
divided by that scale, and takes the nearest code.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.decoding import split_into_blocks
from dtype_reference.blocks.pieces import tiles
from dtype_reference.blocks.steps import finite_float32, largest_magnitudes, nearest_level
from dtype_reference.casts.casting import cast, decode
from dtype_reference.casts.speed import LONGEST_TABLE
from dtype_reference.dtypes import Array, block_of, code_type, limits, lookup
from dtype_reference.formats.blocks import E4M3, E8M0, BlockFormat

# By the kind of format, with the usual one first.
RECIPES = {
    "mx": ("floor", "ceil", "even", "rceil"),
    "nvfp4": ("torchao", "modelopt", "compressed-tensors", "no-tensor-scale", "transformer-engine"),
    "nf4": ("bitsandbytes",),
    "other": ("absmax",),
}

E8M0_BIAS = 127
_E2M1_LARGEST = 6
_E4M3_LARGEST = 448
_E4M3_SMALLEST_NORMAL = 2.0**-6
_E4M3_SMALLEST = 2.0**-9
# No recipe says what to do under this amax, where a tensor scale's reciprocal soon overflows.
_LEAST_TENSOR_AMAX = 2.0**-104
# Past these, a product of two scales or its reciprocal may leave float32's range.
_LEAST_GIVEN_SCALE, _GREATEST_GIVEN_SCALE = 2.0**-100, 2.0**100
_LEAST_NF4_DIVISOR = 1e-38

# The codes and the scales of some blocks, and the tensor scale.
_Encoded = tuple[Array, Array, float]


def block_encode(
    dtype: str, reals: ArrayLike, *, recipe: str | None = None, tensor_scale: float | None = None
) -> tuple[Array, Array, float]:
    """The codes [rows, columns], the scales [rows, blocks] and the tensor scale of a matrix.

    NVFP4 may be given its `tensor_scale`. Otherwise the recipe chooses that too.
    """
    block = block_of(dtype)
    recipes = recipes_of(dtype)
    usual, *_ = recipes
    recipe = recipe or usual
    if recipe not in recipes:
        raise ValueError(f"the recipes for {dtype} are {', '.join(recipes)}, not {recipe!r}")
    given = _checked_scale(block, recipe, tensor_scale)
    matrix = finite_float32(reals)
    blocks = split_into_blocks(block, matrix)
    rows, block_count, _ = blocks.shape
    amax = np.empty((rows, block_count, 1), np.float32)
    for tile in tiles(rows, block_count, block.size):
        amax[tile] = largest_magnitudes(blocks[tile])
    tensor_amax = amax.max(initial=_LEAST_TENSOR_AMAX, keepdims=True)
    codes = np.empty(blocks.shape, np.uint8)
    scales = np.empty(amax.shape, code_type(lookup(block.scale)))
    # These tiles are long enough for `cast` to look its answers up.
    for tile in tiles(rows, block_count, block.size, least=LONGEST_TABLE):
        own = block, blocks[tile], amax[tile]
        if recipe in RECIPES["mx"]:
            codes[tile], scales[tile], used_scale = _mx(*own, recipe)
        elif dtype == "nvfp4":
            codes[tile], scales[tile], used_scale = _nvfp4(*own, tensor_amax, recipe, given)
        elif dtype == "nf4":
            codes[tile], scales[tile], used_scale = _nf4(*own)
        else:
            codes[tile], scales[tile], used_scale = _absmax(*own)
    _, columns = matrix.shape
    if dtype == "nf4" and columns % block.size:
        codes[:, -1], scales[:, -1] = _short_nf4(block, blocks[:, -1], amax[:, -1])
    filled = codes.reshape(rows, block_count * block.size)
    return filled[:, :columns], scales[..., 0], used_scale


def recipes_of(dtype: str) -> tuple[str, ...]:
    block = block_of(dtype)
    if dtype in ("nvfp4", "nf4"):
        return RECIPES[dtype]
    if block.scale == E8M0 and (block.codebook or lookup(block.element).format):
        return RECIPES["mx"]
    return RECIPES["other"]


def mx_exponents(block: BlockFormat, amax: Array, recipe: str) -> Array:
    """The power of two that each block is divided by."""
    exponents = _wanted_exponents(amax, *_mx_element(block), recipe)
    return np.asarray(np.clip(exponents, -E8M0_BIAS, E8M0_BIAS))


def _checked_scale(block: BlockFormat, recipe: str, given: float | None) -> float | None:
    if given is None:
        return None
    if not block.has_tensor_scale or recipe == "no-tensor-scale":
        raise ValueError(f"the recipe {recipe} takes no tensor scale")
    if not _LEAST_GIVEN_SCALE <= given <= _GREATEST_GIVEN_SCALE:
        raise ValueError(f"a tensor scale must lie between 2^-100 and 2^100, not at {given}")
    return given


def _mx(block: BlockFormat, blocks: Array, amax: Array, recipe: str) -> _Encoded:
    largest, mantissa_bits = _mx_element(block)
    exponents = mx_exponents(block, amax, recipe)
    quotients = blocks * np.ldexp(np.float32(1), -exponents)
    np.clip(quotients, -largest, largest, out=quotients)
    scales = exponents + E8M0_BIAS
    if block.codebook:
        steps = np.rint(quotients * 2**mantissa_bits)  # an integer counts steps
        return steps.astype(np.int8).view(np.uint8), scales, 1.0
    return _nearest(block.element, quotients), scales, 1.0


def _mx_element(block: BlockFormat) -> tuple[float, int]:
    """An element's largest value, and how many bits follow the leading one in that."""
    fmt = lookup(block.element).format
    if fmt is None:
        return max(block.codebook), 6
    return float(decode(block.element, fmt.largest)), fmt.mantissa_bits


def _wanted_exponents(amax: Array, largest: float, mantissa_bits: int, recipe: str) -> Array:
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
    fraction, exponent = np.frexp(np.maximum(magnitudes, 2.0**-E8M0_BIAS))
    return 2 * fraction, exponent - 1


def _nvfp4(
    block: BlockFormat,
    blocks: Array,
    amax: Array,
    tensor_amax: Array,
    recipe: str,
    given: float | None,
) -> _Encoded:
    """The recipes differ in the order of their operations, and in the least scale."""
    tensor_scale, inverse = _tensor_scale(tensor_amax, recipe, given)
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
        scales = _nearest(E4M3, inverse * (amax / _E2M1_LARGEST))
        scales[scales == 0] = _nearest(E4M3, np.array(0.125, np.float32))
        quotients = blocks / (_values(scales) / inverse)
        quotients[quotients == 0] = 0
    elif recipe == "transformer-engine":
        scales = _nearest(E4M3, amax * (inverse * np.float32(1 / _E2M1_LARGEST)))
        # Under a scale of zero, it multiplies by the largest float32.
        with np.errstate(all="ignore"):
            reciprocals = np.nan_to_num(1 / (_values(scales) * tensor_scale))
            quotients = blocks * reciprocals
    else:
        scales = _nearest(E4M3, amax / _E2M1_LARGEST)
        quotients = np.where(scales == 0, 0, blocks / np.maximum(_values(scales), _E4M3_SMALLEST))
        tensor_scale = np.ones_like(tensor_scale)
    return _nearest(block.element, quotients), scales, tensor_scale.item()


def _tensor_scale(tensor_amax: Array, recipe: str, given: float | None) -> tuple[Array, Array]:
    """The scale and its inverse. Unless it is given, the largest block gets the largest scale."""
    if given is not None:
        scale = np.full_like(tensor_amax, given)
        return scale, 1 / scale
    if recipe == "compressed-tensors":
        inverse = 1 / tensor_amax * (_E2M1_LARGEST * _E4M3_LARGEST)
        return 1 / inverse, inverse
    inverse = _E2M1_LARGEST * _E4M3_LARGEST / tensor_amax
    if recipe == "transformer-engine":
        return 1 / inverse, inverse
    return tensor_amax / (_E2M1_LARGEST * _E4M3_LARGEST), inverse


def _nf4(block: BlockFormat, blocks: Array, amax: Array) -> _Encoded:
    quotients = blocks * (1 / np.maximum(amax, _LEAST_NF4_DIVISOR))
    levels = np.array(block.codebook, np.float32)
    return nearest_level(levels, quotients), amax.view(np.uint32), 1.0


def _short_nf4(block: BlockFormat, blocks: Array, amax: Array) -> tuple[Array, Array]:
    """bitsandbytes divides a short block by its scale, and stores no scale under its least."""
    scales = np.maximum(amax, _LEAST_NF4_DIVISOR)
    levels = np.array(block.codebook, np.float32)
    return nearest_level(levels, blocks / scales), scales.view(np.uint32)


def _absmax(block: BlockFormat, blocks: Array, amax: Array) -> _Encoded:
    """The least scale under which the amax needs no clamping. Its arithmetic is in float64."""
    element = lookup(block.element)
    largest = element.format.largest if element.format else limits(element)[1]
    wanted = amax / decode(element.name, [largest])
    scales = cast(
        "float64", block.scale, wanted.view(np.uint64), rounding="up", overflow="saturate"
    )
    factors = decode(block.scale, scales)
    quotients = blocks / np.where(factors == 0, np.inf, factors)
    codes = cast("float64", element.name, quotients.view(np.uint64), overflow="saturate")
    return codes, scales, 1.0


def _nearest(dtype: str, numbers: Array) -> Array:
    return cast("float32", dtype, numbers.view(np.uint32), overflow="saturate")


def _values(scales: Array) -> Array:
    return decode(E4M3, scales).astype(np.float32)
