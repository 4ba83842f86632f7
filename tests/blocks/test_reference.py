"""The reference on published examples, and its refusals."""

import numpy as np
import pytest

import dtype_reference as ref
from dtype_conformance.areas.blocks.fields import named_numbers
from dtype_reference.formats.ggml_structs import STRUCTS, block_bytes
from dtype_reference.ggml.fields import read_codes, write_codes

# The examples of other libraries' sources and documents are all of these numbers.
V = [7, -2.5, 0.75, 1.75, -0.1, 5]


def block(numbers, size=32):
    return [[*numbers, *[0] * (size - len(numbers))]]


def nibbles(codes):
    return ref.pack("uint4", codes.ravel()).hex()


@pytest.mark.parametrize(
    ("dtype", "scale", "codes"),
    [
        ("mxfp8_e4m3", 0x79, "7ef2646ecd7a"),
        ("mxfp8_e5m2", 0x72, "7bf56e73e279"),
        ("mxfp6_e2m3", 0x7F, "1e32060e211a"),
        ("mxfp6_e3m2", 0x7D, "1f391217261d"),
        ("mxfp4", 0x7F, "070c02040806"),
        ("mxint8", 0x81, "70d80c1cfe50"),
        ("nf4", 0x40E00000, "0f03080a070e"),
    ],
)
def test_the_usual_recipe(dtype, scale, codes):
    got, scales, tensor_scale = ref.block_encode(dtype, [V])
    assert (got.tobytes().hex(), scales.tolist(), tensor_scale) == (codes, [[scale]], 1)


@pytest.mark.parametrize(
    ("recipe", "scales"),
    [("floor", "7f7f7f"), ("ceil", "808080"), ("even", "7f7f80"), ("rceil", "7f8080")],
)
def test_each_rule_for_an_mx_scale(recipe, scales):
    assert ref.block_encode("mxfp4", [[5], [6.5], [7]], recipe=recipe)[1].tobytes().hex() == scales
    codes = ref.block_encode("mxfp4", [V], recipe=recipe)[0]
    assert nibbles(codes) == ("c74268" if recipe == "floor" else "a62148")


def test_a_tiny_block_is_exact_and_an_int8_stops_at_minus_127():
    codes, scales, _ = ref.block_encode("mxfp4", [[2**-125, 2**-127]])
    assert (nibbles(codes), scales.tolist()) == ("26", [[0]])
    assert ref.block_encode("mxint8", [[-1.999]])[0].view(np.int8).tolist() == [[-127]]


@pytest.mark.parametrize(
    ("recipe", "of_zeros"), [("torchao", 0x08), ("modelopt", 0x38), ("compressed-tensors", 0x20)]
)
def test_nvfp4(recipe, of_zeros):
    reals = block(V, 16) + block([1, 0.3], 16) + block([], 16)
    codes, scales, tensor_scale = ref.block_encode("nvfp4", reals, recipe=recipe)
    assert scales.ravel().tolist() == [0x7E, 0x68, of_zeros]
    assert (nibbles(codes[0, :6]), nibbles(codes[1, :2])) == ("c73168", "47")
    stored = 1 / np.float32(384.00003) if recipe == "compressed-tensors" else np.float32(7 / 2688)
    assert tensor_scale == np.float32(stored)


def test_nvfp4_without_a_tensor_scale():
    codes, scales, tensor_scale = ref.block_encode("nvfp4", [V], recipe="no-tensor-scale")
    assert (nibbles(codes), scales.tolist(), tensor_scale) == ("c73168", [[0x39]], 1)


@pytest.mark.parametrize(
    ("dtype", "size", "data"),
    [
        ("q4_0", 32, "00bb808b87868882" + 10 * "88"),
        ("q5_0", 32, "00b7d2ffffff00060e0c0005" + 10 * "00"),
        ("q4_1", 32, "113900c14f404547444c" + 10 * "44"),
        ("q5_1", 32, "e73400c1210000008f808b8e" + 12 * "88"),
        ("q8_0", 32, "0e2b7fd30e20fe5b" + 26 * "00"),
        ("tq2_0", 256, "565555555556" + 58 * "55" + "0047"),
        ("tq1_0", 256, "d580808080d5" + 42 * "80" + "7f7f7f7f0047"),
        ("mxfp4", 32, "7f070c01030006" + 10 * "00"),
        ("nvfp4", 64, "39000000070c01030006" + 26 * "00"),
    ],
)
def test_ggmls_simple_encoders(dtype, size, data):
    assert ref.ggml_encode(f"ggml_{dtype}", block(V, size)).hex() == data


@pytest.mark.parametrize(
    ("dtype", "size", "d", "dmin", "elements", "total"),
    [
        ("q2_k", 256, 80, 82, [33, -1.5, 20, 4.5], 2059),
        ("q3_k", 256, 108, None, [81, 128, 0, 42], 958),
        ("q4_k", 256, 0, 2, [315.5, -25.5, 95, 48.5], 54440),
        ("q5_k", 256, 0, 2, [811.5, -25.5, 235, 108.5], 116216),
        ("q6_k", 256, 208, None, [-1431, 512, 2523, -60], 4612),
        ("iq4_nl", 32, 0, None, [-35, -10], -257),
    ],
)
def test_the_types_that_search(dtype, size, d, dmin, elements, total):
    data = bytearray((37 * k + 11) % 256 for k in range(ref.nbytes(f"ggml_{dtype}", size)))
    data[d : d + 2] = b"\x00\x3c"
    if dmin:
        data[dmin : dmin + 2] = b"\x00\x38"
    reals = ref.ggml_decode(f"ggml_{dtype}", data, size)
    assert ([reals[i] for i in (0, 17, 100, 255) if i < size], reals.sum()) == (elements, total)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (ref.ggml_decode, ("ggml_q4_0", bytes(19), 32), "take 18 bytes, not 19"),
        (ref.ggml_decode, ("ggml_q4_0", bytes(18), 31), "no whole number of blocks of 32"),
        (ref.ggml_decode, ("ggml_q4_0", "text", 32), "expected bytes"),
        (ref.ggml_decode, ("ggml_q4_0", np.zeros(18), 32), "got items of float64"),
        (ref.ggml_decode, ("mxfp4", b"", 0), "not one of ggml's block types"),
        (ref.ggml_encode, ("ggml_q4_k", [[0] * 256]), "no one right encoding"),
        (ref.ggml_encode, ("ggml_q4_0", [[0] * 16] * 2), "a row of 16 elements"),
        (ref.ggml_encode, ("ggml_q4_0", 1.0), "a row of 1 elements"),
        (ref.block_decode, ("mxfp4", [[0] * 33], [[127]], 1), r"shape \(1, 2\), not \(1, 1\)"),
        (ref.block_decode, ("mxfp4", [0], [127], 1), "expected a matrix"),
        (ref.block_decode, ("mxfp4", [[16]], [[127]], 1), "does not fit the range 0 to 15"),
        (ref.block_decode, ("nf4", [[16]], [[0]], 1), "does not fit the range 0 to 15"),
        (ref.block_decode, ("mxfp4", [[0]], [[127]], 2.0), "no tensor scale"),
        (ref.block_encode, ("mxfp4", [[np.nan]]), "only finite"),
        (ref.block_encode, ("mxfp4", [[1e39]]), "only finite"),
        (ref.block_encode, ("mxfp4", [[{}]]), "expected real numbers"),
        (ref.block_encode, ("int8", [[1]]), "not one of mxfp8_e4m3"),
        (ref.cast, ("float32", "mxfp4", [0]), "block format"),
        (ref.nbytes, ("mxfp4", 32), "block format"),
    ],
)
def test_a_refusal_names_its_cause(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)


def test_a_block_too_small_for_a_reciprocal_gets_quants_of_zero():
    assert ref.ggml_encode("ggml_q8_0", block([1e-38, -1e-38])) == bytes(34)


@pytest.mark.parametrize("struct", STRUCTS.values(), ids=STRUCTS)
def test_writing_one_kind_of_number_leaves_the_others_alone(struct):
    blocks, source = np.random.default_rng(0).integers(256, size=(2, 9, block_bytes(struct)))
    blocks, source = blocks.astype(np.uint8), source.astype(np.uint8)
    every = list(named_numbers(struct).values())
    right = [read_codes(struct, numbers, blocks) for numbers in every]
    for place, numbers in enumerate(every):
        right[place] = read_codes(struct, numbers, source)
        write_codes(struct, numbers, blocks, right[place])
        assert all(map(np.array_equal, right, (read_codes(struct, n, blocks) for n in every)))
