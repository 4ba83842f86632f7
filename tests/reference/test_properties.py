"""Properties of the reference, and its manners as a library."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtype_reference as ref
from dtype_reference import Config, Tensor, mshadow

FLOATS = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2fnuz", "float4_e2m1fn"]


@st.composite
def packed_values(draw):
    prefix, width = draw(st.sampled_from(["int", "uint", "sym", "asym"])), draw(st.integers(1, 32))
    low = -(2 ** (width - 1)) if prefix in ("int", "sym") else 0
    values = draw(st.lists(st.integers(low, low + 2**width - 1), max_size=40))
    return f"{prefix}{width}", width, values


def as_integer(width, values):
    return sum(value % 2**width << index * width for index, value in enumerate(values))


@given(packed_values())
def test_a_stream_is_one_little_endian_integer(case):
    dtype, width, values = case
    data = ref.pack(dtype, values)
    assert len(data) == ref.nbytes(dtype, len(values)) == -(-width * len(values) // 8)
    assert int.from_bytes(data, "little") == as_integer(width, values)
    assert ref.unpack(dtype, data, len(values)).tolist() == values


@given(packed_values(), st.integers(0, 70), st.binary(min_size=170, max_size=170))
def test_writing_at_an_offset_changes_only_its_range(case, offset, dirt):
    dtype, width, values = case
    data = bytearray(dirt)
    ref.pack_into(dtype, data, values, offset)
    kept = int.from_bytes(dirt, "little") & ~(2 ** (width * len(values)) - 1 << offset)
    assert int.from_bytes(data, "little") == kept | as_integer(width, values) << offset
    assert ref.unpack(dtype, data, len(values), offset).tolist() == values


@given(packed_values(), st.integers(1, 32))
def test_repacking_keeps_the_low_bits(case, new_width):
    dtype, width, values = case
    data = ref.repack(dtype, f"uint{new_width}", ref.pack(dtype, values), len(values))
    assert int.from_bytes(data, "little") == as_integer(new_width, [v % 2**width for v in values])


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.data())
def test_a_bool_tensor_behaves_as_a_list(truths, data):
    tensor = Tensor("bool1", [len(truths)])
    tensor.bool_fill(truths)
    copy = Tensor("float32", [1])
    copy.copy_from(tensor)
    index = data.draw(st.integers(0, len(truths) - 1))
    tensor.bool_set(index, not truths[index])
    assert [copy.bool_get(i) for i in range(len(truths))] == truths
    assert [tensor.bool_get(i) != truth for i, truth in enumerate(truths)].count(True) == 1
    assert tensor != copy


@given(st.sampled_from(FLOATS), st.lists(st.floats(allow_nan=False), min_size=2, max_size=30))
def test_rounding_is_monotonic_and_lies_between_down_and_up(dtype, numbers):
    codes = np.sort(numbers).view(np.uint64)
    down, nearest, up = (
        ref.decode(dtype, ref.cast("float64", dtype, codes, rounding=mode, overflow="saturate"))
        for mode in ("down", "nearest-even", "up")
    )
    assert (np.diff(nearest) >= 0).all()
    assert ((down == nearest) | (nearest == up)).all()
    assert (down <= up).all()


@given(st.lists(st.integers(0, 2**32 - 1), max_size=30))
def test_mshadow_keeps_the_top_half(codes):
    assert mshadow.construct("float32", codes).tolist() == [code >> 16 for code in codes]


@given(
    st.sampled_from(["sym4", "sym12", "asym1", "asym8"]),
    st.lists(st.integers(-(2**20), 2**20).map(lambda n: n / 64), max_size=20),
)
def test_a_quantised_number_comes_back_within_a_step(dtype, numbers):
    scale, zero_point = ref.choose_quantization(dtype, numbers)
    back = ref.dequantize(dtype, ref.quantize(dtype, numbers, scale, zero_point), scale, zero_point)
    assert back.tolist() == pytest.approx(numbers, abs=scale, rel=2**-20)


def test_a_cast_keeps_the_shape():
    assert ref.encode("bfloat16", [[1.0], [-2.0]]).tolist() == [[0x3F80], [0xC000]]
    assert ref.decode("bfloat16", 0x3FC0) == 1.5


def test_repr_rebuilds_the_tensor():
    tensor = Tensor("asym3", (2, 2), b"\xd1\x08", Config(0.5, -1))
    assert eval(repr(tensor)) == tensor


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ref.nbytes("bf16", 1), "unknown dtype 'bf16'"),
        (lambda: ref.pack("bfloat16", [1.5]), "bit pattern"),
        (lambda: ref.pack("sym3", [4]), "-4 to 3"),
        (lambda: ref.cast("float32", "float16", [0], rounding="rne"), "nearest-even"),
        (lambda: Tensor("bool1", [9], b"\0"), "takes 2 bytes, not 1"),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
