"""The reference's tensors, layouts and views, and what it refuses of them."""

import numpy as np
import pytest

import dtype_reference as reference
from dtype_reference.layouts.known import PACKED_LAYOUTS

MATRIX = np.zeros((2, 6), np.float32)


@pytest.mark.parametrize(
    ("scales", "axis", "block_size", "cause"),
    [
        ((6,), 2, 0, "rank 2 has no axis 2"),
        ((6,), -3, 0, "rank 2 has no axis -3"),
        ((6,), 0, 0, r"shape \(2,\), not \(6,\)"),
        ((2, 1), 1, 4, r"block size of 4, needs scales and zero points of shape \(2, 2\)"),
        ((2, 2), 1, -4, "cannot be negative"),
        ((2, 2), 1.0, 4, "expected one integer"),
    ],
)
@pytest.mark.parametrize("operation", [reference.quantize_tensor, reference.dequantize_tensor])
def test_what_does_not_fit_is_refused_with_the_cause(operation, scales, axis, block_size, cause):
    parameters = np.ones(scales), np.zeros(scales, int)
    with pytest.raises(ValueError, match=cause):
        operation("int8", MATRIX.astype(int), *parameters, axis, block_size)


@pytest.mark.parametrize("layout", PACKED_LAYOUTS)
@pytest.mark.parametrize("shape", [(1, 1), (9, 7), (130, 33)])
def test_a_layout_gives_each_code_a_place_of_its_own(layout, shape):
    values = np.random.default_rng(0).integers(2 ** PACKED_LAYOUTS[layout].bits, size=shape)
    data = reference.pack_layout(layout, values)
    assert np.array_equal(reference.unpack_layout(layout, data, shape), values)


def test_a_view_is_what_numpy_makes_of_its_strides():
    memory = np.arange(100, dtype=np.uint8)
    view = memory.reshape(10, 10)[7:1:-2, 1::3].T
    got = reference.cast_view("uint8", "uint16", memory, view.shape, view.strides, view[0, 0])
    assert got.tolist() == view.ravel().tolist()
