import numpy as np
import pytest

from dtype_conformance.areas.matmul import operands


@pytest.mark.parametrize(("dtype", "one"), [("float8_e4m3fn", 0x38), ("bfloat16", 0x3F80)])
def test_scaled_operands_are_float32_numbers_in_a_float64(dtype, one):
    """In a float32, a control's own sums would be rounded."""
    codes, scales = np.array([[one, 0]]), np.array([[0.1]], np.float32)
    args = {"left": dtype, "a": codes, "a_scales": scales}
    args |= {"right": dtype, "b": codes, "b_scales": scales}
    for numbers in operands.activations(args), operands.weights(args):
        assert numbers.dtype == np.float64
        assert numbers.tolist() == [[13421773 / 2**27, 0]]
