"""The reference against exact fractions, one element at a time."""

from fractions import Fraction

import numpy as np
import pytest

from dtype_reference import group_decode, group_encode

GROUP_SHAPES = (1, 4), (3, 2), (5, 7), (9, 9)


@pytest.mark.parametrize("group_shape", GROUP_SHAPES)
@pytest.mark.parametrize(("dtype", "top"), [("int3", 3), ("int8", 127), ("uint4", 15)])
def test_each_number_gets_its_nearest_value_and_comes_back(dtype, top, group_shape):
    reals = np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32)
    values, scales, offsets = group_encode(dtype, reals, group_shape)
    decoded = group_decode(dtype, values, scales, offsets, group_shape)
    height, width = group_shape
    for (row, column), real in np.ndenumerate(reals):
        down, across = row // height, column // width
        group = reals[down * height :, across * width :][:height, :width].astype(float)
        least, span = (group.min(), np.ptp(group)) if dtype == "uint4" else (0, np.abs(group).max())
        scale, offset = scales[down, across], offsets[down, across]
        assert (scale, offset) == (np.float32(span / top), least)
        distance = Fraction(float(real)) - Fraction(float(offset))
        assert values[row, column] == (round(distance / Fraction(float(scale))) if scale else 0)
        assert decoded[row, column] == np.float32(values[row, column]) * scale + offset


@pytest.mark.parametrize(("shape", "counts"), [((0, 8), (0, 2)), ((3, 0), (3, 0))])
def test_an_empty_matrix_has_no_groups(shape, counts):
    values, scales, offsets = group_encode("int4", np.zeros(shape), (1, 4))
    assert scales.shape == offsets.shape == counts
    assert group_decode("int4", values, scales, offsets, (1, 4)).shape == shape
