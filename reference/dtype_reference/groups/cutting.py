"""Cut a matrix into groups. Those at its right and bottom edges may be short."""

from collections.abc import Sequence

import numpy as np

from dtype_reference.dtypes import Array, whole_number


def group_counts(shape: Sequence[int], group_shape: Sequence[int]) -> tuple[int, int]:
    """How many groups a matrix has down and across, which is the shape of its scales."""
    rows, columns = _two_lengths(shape)
    height, width = _two_lengths(group_shape)
    if min(height, width) < 1:
        raise ValueError(f"a group needs a row and a column, and cannot be {height} by {width}")
    return (rows + height - 1) // height, (columns + width - 1) // width


def reduced(function: np.ufunc, matrix: Array, group_shape: Sequence[int]) -> Array:
    """One number for each group, such as its greatest with `np.maximum`."""
    down, across = group_counts(matrix.shape, group_shape)
    height, width = group_shape
    in_each_row = function.reduceat(matrix, np.arange(across) * width, axis=1)
    return function.reduceat(in_each_row, np.arange(down) * height)


def spread(parameters: Array, shape: Sequence[int], group_shape: Sequence[int]) -> Array:
    """From a scale or an offset for each group, one for each element."""
    counts = group_counts(shape, group_shape)
    if parameters.shape != counts:
        raise ValueError(f"the scales and offsets need the shape {counts}, not {parameters.shape}")
    (rows, columns), (height, width) = shape, group_shape
    for_each_row = parameters[np.arange(rows) // height]
    return for_each_row.take(np.arange(columns) // width, axis=1)


def _two_lengths(shape: Sequence[int]) -> list[int]:
    if np.shape(shape) != (2,):
        raise ValueError(f"a matrix and its groups have two axes, so {shape} is no shape of theirs")
    return [whole_number(length) for length in shape]
