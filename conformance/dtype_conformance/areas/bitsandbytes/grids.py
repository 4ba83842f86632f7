"""Tensors whose rows hold whole blocks, and tensors whose blocks run on across rows.

Each check has one `quant_type` and one `block_size`, as a kernel may decline the others.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.planning.grids import noise, noise_words, step
from dtype_conformance.planning.shapes import TILE, matrices, order
from dtype_reference.bitsandbytes import NESTED_BLOCK_SIZE
from dtype_reference.dtypes import Array, to_float32
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

Shape = tuple[int, int]

OPERATIONS = "bnb_dequantize", "bnb_dequantize_nested", "bnb_quantize"
# The numbers of a matrix are gathered from this many runs of 32.
_RUNS = 251


def steps(point: GridPoint) -> Iterator[Step]:
    for place, shape in enumerate(_shapes(point)):
        yield of_shape(point, shape, f"{point.shape} {place}")


def _shapes(point: GridPoint) -> list[Shape]:
    size = point.args["block_size"]
    is_whole = point.grid.family == "whole"
    if point.shape:
        # A wider unit would make each aligned matrix as costly as a layer.
        return matrices(point.shape, (1, min(size, 2 * TILE) if is_whole else 1))
    if not is_whole:
        return [(1, 3), (4, size // 2 + 2), (3, size + 1), (5, 2 * size - 2)]
    is_nested = point.grid.op == "bnb_dequantize_nested"
    past_a_nested_block = [(100, 3 * size)] if is_nested and size <= 2 * TILE else []
    return [(1, size), (5, 3 * size), *past_a_nested_block]


def of_shape(point: GridPoint, shape: Shape, label: str) -> Step:
    count, size = math.prod(shape), point.args["block_size"]
    blocks = -(-count // size)
    if point.grid.op == "bnb_quantize":
        return step(point, reals=_weights(count, size, label).reshape(shape))
    data = noise(f"codes {label}", (count + 1) // 2)
    if point.grid.op == "bnb_dequantize":
        return step(point, data=data, shape=shape, absmax=_scales(blocks, -6, 12, label))
    return step(point, data=data, shape=shape, **_nested(blocks, label))


def _scales(count: int, least_exponent: int, exponents: int, label: str) -> Array:
    """Each has all 24 bits. From 2^-6 on, no product with a level is subnormal in float16."""
    words = noise_words(f"absmax {label}", count)
    significands = 1 + (words >> 16) % 2**23 / 2**23
    return np.asarray(np.ldexp(significands, least_exponent + words % exponents), np.float32)


def _nested(blocks: int, label: str) -> Values:
    """The offset is over each nested scale, so every block's scale is positive."""
    [offset] = _scales(1, -1, 1, f"offset {label}")
    return {
        "absmax_codes": noise(f"absmax {label}", blocks),
        "nested_table": dynamic_table(),
        "nested_absmax": _scales(-(-blocks // NESTED_BLOCK_SIZE), -5, 3, label),
        "offset": offset,
    }


@cache
def dynamic_table() -> Array:
    """bitsandbytes' `create_dynamic_map`, to the bit, since a kernel may have it built in.

    In each of seven decades, it has the middles of 1, 2, 4 and so on equal steps from 0.1 to 1.
    """
    magnitudes = []
    for decade in range(7):
        edges = _linspace(float(to_float32(0.1)), 1.0, 2**decade)
        middles = to_float32(edges[:-1] + edges[1:]) / 2
        magnitudes += list(middles * to_float32(10.0 ** (decade - 6)))
    return np.sort(np.array([0, 1, *magnitudes, *np.negative(magnitudes)], np.float32))


def _linspace(start: float, end: float, steps: int) -> Array:
    """As torch rounds it: the first half is counted from the start, and the rest from the end."""
    width = to_float32(end - start) / steps
    places = np.arange(steps + 1)
    is_first_half = places < (steps + 1) // 2
    return to_float32(
        np.where(is_first_half, start + width * places, end - width * (steps - places))
    )


def _weights(count: int, size: int, label: str) -> Array:
    """Numbers that float16 and bfloat16 both hold, so an adapter may hand them on in either.

    Each block has a power of two of its own. Some have an outlier, and some are all zeros.
    """
    runs = _bell_shaped_runs().take(order(f"runs {label}", _RUNS, -(-count // 32)), axis=0)
    integers = runs.ravel()[:count]
    starts = np.arange(0, count, size)
    words = noise_words(f"blocks {label}", starts.size)
    peaks = np.minimum(starts + (words >> 8) % size, count - 1)
    outliers = np.where(words >> 32 & 1, 255, -255)
    integers[peaks] = np.where(words % 3, integers[peaks], outliers)
    factors = np.ldexp(1.0, (words >> 40) % 18 - 16)
    factors[1::13] = 0
    return np.asarray(integers * factors.repeat(size)[:count].astype(np.float32))


@cache
def _bell_shaped_runs() -> Array:
    """Integers of at most 126 in size, each the sum of four dice."""
    dice = np.frombuffer(noise("weights", 4 * 32 * _RUNS), np.uint8).reshape(_RUNS, 32, 4) % 64
    return np.asarray(dice.sum(axis=2, dtype=np.float32) - 126)


FAMILIES: Families = {(op, name): steps for op in OPERATIONS for name in ("whole", "across-rows")}
