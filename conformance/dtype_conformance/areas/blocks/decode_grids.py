"""Families of codes and scales for `block_decode`."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks import weights
from dtype_conformance.areas.blocks.encode_grids import short_lengths
from dtype_conformance.areas.blocks.formats import (
    LARGEST,
    SMALLEST_NORMAL,
    scale_exponents,
    values_by_code,
)
from dtype_conformance.areas.casts.boundaries import boundary_codes
from dtype_conformance.planning.grids import noise_words, sample
from dtype_reference import cast, decode, encode
from dtype_reference.blocks.decoding import scales_shape
from dtype_reference.dtypes import Array, block_of, lookup
from dtype_spec.calls import Values
from dtype_spec.defined import cache_by_dtype

KINDS = "nan-scale", "negative-scale", "special", "overflow", "subnormal", "normal"
_ONE = np.float32(1)


def noisy(dtype: str, rows: int, columns: int, label: str = "") -> Values:
    """Finite codes, under positive scales that keep every product well inside float32."""
    block, label = block_of(dtype), f"{label} {rows} {columns}"
    finite = np.flatnonzero(np.isfinite(values_by_code(dtype))).astype(np.uint8)
    codes = finite[noise_words(f"codes {label}", rows * columns) % len(finite)]
    _, per_row = scales_shape(block, (rows, columns))
    held = scale_exponents(dtype)
    exponents = range(max(held.start, -60), min(held.stop, 60))
    peaks = weights.any_peaks(label, rows * per_row, exponents)
    scales = cast("float32", block.scale, np.abs(peaks).view(np.uint32), overflow="saturate")
    return {
        "codes": codes.reshape(rows, columns),
        "scales": scales.reshape(rows, per_row),
        "tensor_scale": _ONE,
    }


def _of_kind(dtype: str, kind: str) -> Iterator[Values]:
    for codes, scales in weights.in_calls(*_blocks_of_kind(dtype, kind)):
        yield {"codes": codes, "scales": scales, "tensor_scale": _ONE}


def _blocks_of_kind(dtype: str, kind: str) -> tuple[Array, Array]:
    """The blocks that have products of this kind, with zero's code in place of the others."""
    codes, scales, kinds = _every_product(dtype)
    is_wanted = kinds == KINDS.index(kind)
    kept = is_wanted.any(axis=1)
    zero = np.flatnonzero(values_by_code(dtype) == 0).astype(np.uint8)[0]
    return np.where(is_wanted[kept], codes[kept], zero), scales[kept]


@cache_by_dtype
def _every_product(dtype: str) -> tuple[Array, Array, Array]:
    """Blocks with every code under every scale, their scales, and the kind of each product."""
    block, values = block_of(dtype), values_by_code(dtype)
    distinct = scale_codes(block.scale)
    blocks_for_a_scale = math.ceil(len(values) / block.size)
    scales = np.tile(distinct, blocks_for_a_scale)
    index = np.arange(len(scales))[:, np.newaxis]
    first_codes = index // len(distinct) * block.size
    # Each block starts one code later, so that a code takes every position.
    rotated = (index + np.arange(block.size)) % block.size
    codes = (first_codes + rotated) % len(values)
    factors, elements = decode(block.scale, scales)[:, np.newaxis], values[codes]
    with np.errstate(invalid="ignore"):
        products = np.abs(factors * elements)
    # A product is of the first kind that fits it.
    fits = {
        "nan-scale": np.isnan(factors),
        "negative-scale": np.signbit(factors) & (dtype != "nf4"),
        "special": ~np.isfinite(elements) & np.isfinite(factors),
        "overflow": (products > LARGEST) | np.isinf(factors),
        "subnormal": (products > 0) & (np.minimum(products, np.abs(factors)) < SMALLEST_NORMAL),
        "normal": np.ones(products.shape, bool),
    }
    kinds = np.select([fits[kind] for kind in KINDS], range(len(KINDS)))
    return codes.astype(np.uint8), scales, kinds


def scale_codes(dtype: str) -> Array:
    """The scales to try. The first is 1, so that the first block is easy to read."""
    if dtype != "float32":
        most = 2048 if lookup(dtype).bits > 8 else 256
        every = sample(boundary_codes(dtype, dtype), most)
        place_of_one = int(np.searchsorted(every, encode(dtype, 1.0)))
        return np.roll(every, -place_of_one)
    mantissas = noise_words("scales", 255) % 2**23
    every_exponent = (np.arange(255) << 23) | mantissas
    edges = [0x3F800000, 0, 1, 0x007FFFFF, 0x00800000, 0x7F7FFFFF, 0x7FC00000]
    positive = np.concatenate([edges, every_exponent])
    negative = positive[::4] | 2**31
    return np.concatenate([positive, negative]).astype(np.uint32)


def _shapes(dtype: str) -> Iterator[Values]:
    size = block_of(dtype).size
    shapes = (*weights.SHAPES, (1, 129), (33, 5))
    return (noisy(dtype, rows, per_row * size) for rows, per_row in shapes)


def _short(dtype: str, rows: int) -> Iterator[Values]:
    return (noisy(dtype, rows, length) for length in short_lengths(block_of(dtype).size))


def _signed_zeros(dtype: str) -> Iterator[Values]:
    """Zeros alone, so that a fault in any other product is not laid to their rule."""
    zeros = np.flatnonzero(values_by_code(dtype) == 0).astype(np.uint8)
    args = noisy(dtype, 4, 4 * block_of(dtype).size)
    yield args | {"codes": zeros[args["codes"] % len(zeros)]}


def _tensor_scales(dtype: str, are_powers_of_two: bool) -> Iterator[Values]:
    for tensor_scale in np.abs(weights.any_peaks("tensor", 12, range(-90, 90))):
        if are_powers_of_two:
            without_mantissa = tensor_scale.view(np.uint32) & np.uint32(0x7F800000)
            tensor_scale = without_mantissa.view(np.float32)
        yield noisy(dtype, 4, 64, str(tensor_scale)) | {"tensor_scale": tensor_scale}


ARGUMENTS: dict[str, Callable[[str], Iterator[Values]]] = {
    **{kind: partial(_of_kind, kind=kind) for kind in KINDS},
    "shapes": _shapes,
    "short-block": partial(_short, rows=1),
    "short-rows": partial(_short, rows=3),
    "signed-zeros": _signed_zeros,
    "tensor-powers-of-two": partial(_tensor_scales, are_powers_of_two=True),
    "tensor-scales": partial(_tensor_scales, are_powers_of_two=False),
}
