"""A kernel that changes its path at some size is asked hard inputs on each side of it."""

import numpy as np
import pytest

import dtype_reference as reference
from in_process import verdicts


@pytest.mark.parametrize("rule", ["nan", "subnormal", "overflow"])
def test_special_values_reach_a_path_for_long_arrays(rule):
    def cast(source, target, codes):
        numbers = codes.view(np.float16).astype(np.float32)
        if codes.size > 2**16:
            numbers[~np.isfinite(numbers) | (np.abs(numbers) < 2**-14)] = 1
        return numbers.view(np.uint32)

    assert verdicts(f"cast/{rule}/float32/from-float16/aligned", cast=cast) == {"passed"}
    assert verdicts(f"cast/{rule}/float32/from-float16/layer", cast=cast) == {"failed"}


@pytest.mark.parametrize("bits", [8, 16, 20, 32])
def test_an_offset_goes_past_a_narrow_index(bits):
    def unpack(dtype, data, count, offset=0):
        return reference.unpack(dtype, data, count, offset=offset % 2**bits)

    assert ("failed" in verdicts("unpack/bool1/offsets*", unpack=unpack)) == (bits < 32)


def test_the_padding_of_a_long_stream_is_judged():
    def pack(dtype, values):
        ones = np.ones(-len(values) % 8 if len(values) > 512 else 0, np.int64)
        return reference.pack(dtype, np.append(values, ones))

    assert verdicts("padding/bool1/all-ones", "strict", pack=pack) == {"passed"}
    assert verdicts("padding/bool1/all-ones/ragged", "strict", pack=pack) == {"failed"}


@pytest.mark.parametrize("most_rows", [16, 32, 48, 64])
def test_each_kernel_for_a_few_rows_is_entered(most_rows):
    def with_fault(product):
        if most_rows - 6 < len(product) <= most_rows:
            product[-1] = 0
        return product

    def quantized_matmul(dtype, reals, values, scales, zero_points, block_size):
        args = dtype, reals, values, scales, zero_points, block_size
        return with_fault(reference.quantized_matmul(*args))

    def integer_matmul(left, right, a, b, a_zero_points, b_zero_points):
        return with_fault(reference.integer_matmul(left, right, a, b, a_zero_points, b_zero_points))

    assert "failed" in verdicts("matmul/exact/uint4/symmetric", quantized_matmul=quantized_matmul)
    assert "failed" in verdicts("integer-matmul/sums/uint8/by-int8", integer_matmul=integer_matmul)
