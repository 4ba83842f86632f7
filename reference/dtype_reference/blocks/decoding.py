"""What MX, NVFP4 and NF4 mean: each value is element * scale * tensor scale.

Blocks run along each row of a matrix, and a row's last block may be short.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, block_of, checked_values, lookup, to_float32
from dtype_reference.formats.blocks import BlockFormat


def block_decode(dtype: str, codes: ArrayLike, scales: ArrayLike, tensor_scale: float) -> Array:
    """The float32 that each code stands for.

    `codes` are [rows, columns] and `scales` are [rows, blocks]. Both are bit patterns.
    """
    block = block_of(dtype)
    elements = element_values(block, codes)
    factors = decode(block.scale, scales)
    if factors.shape != scales_shape(block, elements.shape):
        raise ValueError(
            f"{dtype} codes of shape {elements.shape} need scales of shape "
            f"{scales_shape(block, elements.shape)}, not {factors.shape}"
        )
    if tensor_scale != 1 and not block.has_tensor_scale:
        raise ValueError(f"{dtype} has no tensor scale, so it must be 1, not {tensor_scale}")
    _, columns = elements.shape
    factors = factors[:, np.arange(columns) // block.size]
    # Both products are exact in float64, so each value is rounded once.
    with np.errstate(all="ignore"):
        values = elements * factors * to_float32(tensor_scale)
        return np.asarray(values, np.float32)


def element_values(block: BlockFormat, codes: ArrayLike) -> Array:
    """What the codes stand for under a scale of 1, as float64."""
    if not block.codebook:
        return decode(block.element, codes)
    unsigned = lookup(f"uint{lookup(block.element).bits}")
    return np.asarray(np.take(block.codebook, checked_values(codes, unsigned)))


def scales_shape(block: BlockFormat, shape: tuple[int, ...]) -> tuple[int, int]:
    """The rows of a matrix, and the blocks in each."""
    if len(shape) != 2:
        raise ValueError(f"expected a matrix [rows, columns], got the shape {shape}")
    rows, columns = shape
    return rows, (columns + block.size - 1) // block.size


def split_into_blocks(block: BlockFormat, matrix: Array) -> Array:
    """The matrix as [rows, blocks, size], with zeros to fill each row's last block."""
    rows, blocks = scales_shape(block, matrix.shape)
    _, columns = matrix.shape
    filled = np.zeros((rows, blocks * block.size), matrix.dtype)
    filled[:, :columns] = matrix
    return filled.reshape(rows, blocks, block.size)


def finite_float32(reals: ArrayLike) -> Array:
    numbers = to_float32(reals).astype(np.float32)
    if not np.isfinite(numbers).all():
        raise ValueError("only finite float32 numbers can be encoded in a block format")
    return numbers


def largest_magnitudes(blocks: Array) -> Array:
    """The amax of each block, with an axis of length 1 in place of its elements."""
    return np.asarray(np.abs(blocks).max(axis=-1, keepdims=True))
