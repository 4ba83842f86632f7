"""What MX, NVFP4 and NF4 mean: each value is element * scale * tensor scale.

Blocks run along each row of a matrix, and a row's last block may be short.
"""

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.blocks.pieces import tiles
from dtype_reference.blocks.steps import narrowed
from dtype_reference.casts.casting import decode
from dtype_reference.dtypes import Array, block_of, checked_values, lookup, to_float32
from dtype_reference.formats.blocks import BlockFormat


def block_decode(
    dtype: str,
    codes: ArrayLike,
    scales: ArrayLike,
    tensor_scale: float,
    real_dtype: str = "float32",
) -> Array:
    """The float32 that each code stands for, rounded to `real_dtype`.

    `codes` are [rows, columns] and `scales` are [rows, blocks]. Both are bit patterns.
    """
    block = block_of(dtype)
    codes = checked_values(codes, lookup(f"uint{lookup(block.element).bits}"))
    factors = decode(block.scale, scales)
    if factors.shape != scales_shape(block, codes.shape):
        raise ValueError(
            f"{dtype} codes of shape {codes.shape} need scales of shape "
            f"{scales_shape(block, codes.shape)}, not {factors.shape}"
        )
    if tensor_scale != 1 and not block.has_tensor_scale:
        raise ValueError(f"{dtype} has no tensor scale, so it must be 1, not {tensor_scale}")
    by_code = element_values(block)
    reals = np.empty(codes.shape, np.float32)
    # Both products are exact in float64, so each value is rounded once.
    with np.errstate(all="ignore"):
        for rows, columns in tiles(*codes.shape):
            blocks = np.r_[columns] // block.size
            values = by_code.take(codes[rows, columns])
            values *= factors[rows].take(blocks, axis=1)
            values *= to_float32(tensor_scale)
            reals[rows, columns] = values
    return narrowed(real_dtype, reals)


def element_values(block: BlockFormat) -> Array:
    """What each code stands for under a scale of 1, as float64."""
    if block.codebook:
        return np.array(block.codebook)
    return decode(block.element, np.arange(2 ** lookup(block.element).bits))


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
    if columns % block.size:
        matrix = np.pad(matrix, [(0, 0), (0, blocks * block.size - columns)])
    return matrix.reshape(rows, blocks, block.size)
