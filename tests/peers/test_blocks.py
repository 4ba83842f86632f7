"""The reference beside ggml's C and gguf, and what the reports say of real block formats."""

import ctypes
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from onnxruntime.capi._pybind_state import quantize_matmul_4bits
from tools.peers import REPORTS

import dtypeproof
from dtype_conformance.adapters import ggml
from dtype_conformance.adapters.blocks import one_to_a_byte
from dtype_conformance.areas.blocks.formats import block_size
from dtype_conformance.reports.differences import same_inputs
from dtype_conformance.reports.saved import read_report
from dtype_reference import ggml_decode, ggml_encode, nbytes
from dtype_reference.dtypes import LATER
from dtype_reference.files.gguf import TYPES
from dtype_reference.formats.ggml_structs import STRUCTS, block_bytes
from dtype_reference.ggml.encoding import ENCODERS
from dtype_spec.arrays import REALS
from dtype_spec.dtypes import GROUPS

C = ggml.base_library()
C.ggml_type_name.restype = ctypes.c_char_p
NOT_DECODED_BY_GGUF = {"ggml_q1_0", "ggml_q2_0", "ggml_q8_k"}


def report(name):
    return read_report(REPORTS / f"{name}.json")


def in_c(dtypes):
    """Q2_0 is newer than CI's ggml. Name a later build in GGML_LIBRARY to compare it too."""
    return [name for name in dtypes if name != "ggml_q2_0" or hasattr(C, "dequantize_row_q2_0")]


def random_blocks(dtype):
    """So many that each entry of the longest codebook comes about thirty times."""
    count = 2000 * block_size(dtype)
    return np.random.default_rng(0).bytes(nbytes(dtype, count)), count


@pytest.mark.parametrize("dtype", in_c(GROUPS["ggml-all"]))
def test_a_type_has_its_number_and_size_in_c(dtype):
    kind = ggml.TYPE_IDS[dtype]
    assert TYPES[kind] == dtype == f"ggml_{C.ggml_type_name(kind).decode().lower()}"
    assert C.ggml_blck_size(kind) == block_size(dtype)
    assert C.ggml_type_size(kind) == block_bytes(STRUCTS[dtype])


def test_no_block_type_of_ggufs_is_missing():
    theirs = {kind.name for kind, (size, _) in gguf.GGML_QUANT_SIZES.items() if size > 1}
    assert {f"ggml_{name.lower()}" for name in theirs} <= STRUCTS.keys()


@pytest.mark.parametrize("dtype", in_c(GROUPS["ggml-all"]))
def test_random_bytes_decode_as_in_c(dtype):
    data, count = random_blocks(dtype)
    ours, theirs = ggml_decode(dtype, data, count), ggml.ggml_decode(dtype, data, count)
    assert not REALS.differs(ours, theirs, "").any()


@pytest.mark.parametrize("dtype", in_c(ENCODERS))
def test_random_numbers_encode_as_in_c(dtype):
    random = np.random.default_rng(0)
    sizes = 2.0 ** random.integers(-20, 12, (2000, 1))
    reals = (random.normal(size=(2000, block_size(dtype))) * sizes).astype(np.float32)
    reals.view(np.uint32)[::2] &= 0xFFF80000  # few bits, so that many are ties
    assert ggml_encode(dtype, reals) == ggml.ggml_encode(dtype, reals)


@pytest.mark.parametrize("dtype", in_c(LATER))
def test_ggmls_encoder_of_a_later_type_meets_the_conditions(dtype):
    results = [r for r in report("ggml").results if r.dtypes == (dtype,)]
    assert [result.id for result in results if result.is_failure] == []
    passed = {result.rule for result in results if result.verdict == "passed"}
    assert passed >= {"block/finite", "block/zeros", "block/independent", "block/precision"}


def test_nvfp4_encodes_as_in_c_at_both_ends_of_its_scales():
    random = np.random.default_rng(0)
    reals = random.normal(size=(2000, 64)) * 2.0 ** random.integers(10, 60, (2000, 1))
    ties = np.float32(6 * (np.arange(8) + 0.5) / 512)
    beside = (ties.view(np.int32) + np.arange(-2, 3, dtype=np.int32)[:, None]).view(np.float32)
    reals = np.concatenate([reals, beside.reshape(-1, 1).repeat(64, axis=1)]).astype(np.float32)
    assert ggml_encode("ggml_nvfp4", reals) == ggml.ggml_encode("ggml_nvfp4", reals)


@pytest.mark.parametrize("spread", [0, 1])
def test_ggml_passes_with_an_importance_matrix(spread):
    def encode(dtype, reals):
        if dtype in ("ggml_mxfp4", "ggml_nvfp4"):  # these ignore it
            raise NotImplementedError
        data = ctypes.create_string_buffer(nbytes(dtype, reals.size))
        importance = np.random.default_rng(0).lognormal(0, spread, reals.shape[1]).astype("f4")
        counts = map(ctypes.c_int64, (0, *reals.shape))
        quantize = ggml.base_library().ggml_quantize_chunk
        quantize(ggml.TYPE_IDS[dtype], reals.ctypes, data, *counts, importance.ctypes)
        return data.raw

    report = dtypeproof.check(SimpleNamespace(ggml_encode=encode), None, "block/*/ggml_")
    assert report.ok
    assert float(report.conventions["ggml_q4_1 error"].split()[0]) < 1


def test_onnxruntime_passes_with_its_negative_scales(write):
    def block_encode(dtype, reals):
        rows, columns = reals.shape
        if columns % 32:
            raise NotImplementedError
        blocks = columns // 32
        packed, scales = np.zeros((rows, blocks, 16), "u1"), np.zeros((rows, blocks), "f4")
        zero_points = np.zeros((rows, (blocks + 1) // 2), "u1")
        quantize_matmul_4bits(packed, reals.T.copy(), scales, zero_points, 32, rows, columns, True)
        codes = one_to_a_byte(packed.reshape(rows, -1)) ^ 8
        return codes, scales.view(np.uint32), 1.0

    keys = "element = 'int4', size = 32, scale = 'float32'"
    spec = write("q.toml", f"version = 1\ndtype.q4x32 = {{ {keys} }}")
    report = dtypeproof.check(SimpleNamespace(block_encode=block_encode), None, "q4x32", spec=spec)
    assert report.ok
    assert float(report.conventions["q4x32 error"].split()[0]) < 1


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [("gguf", set(GROUPS["ggml-all"]) - NOT_DECODED_BY_GGUF), ("ggml", in_c(GROUPS["ggml-all"]))],
)
def test_each_type_that_it_has_is_decoded(name, dtypes):
    in_float32 = [r for r in report(name).results if r.rule != "half/decode"]
    decoded = [r for r in in_float32 if r.op == "ggml_decode" and r.dtypes[0] in dtypes]
    assert {result.verdict for result in decoded} == {"passed"}
    assert {result.dtypes[0] for result in decoded} == set(dtypes)


@pytest.mark.parametrize(
    ("name", "mxfp4", "nvfp4"),
    [
        ("mlx", "rceil", "no-tensor-scale"),
        ("compressed-tensors", "even", "compressed-tensors"),
        ("gfloat", "floor", None),
    ],
)
def test_each_recipe_is_told(name, mxfp4, nvfp4):
    found = report(name).conventions
    assert (found["mxfp4 recipe"], found.get("nvfp4 recipe")) == (mxfp4, nvfp4)


@pytest.mark.parametrize("real_dtype", ["bfloat16", "float16"])
def test_transformers_passes_although_it_rounds_at_each_product(real_dtype):
    results = [r for r in report("transformers").results if f"/{real_dtype}" in r.id and r.inputs]
    decoded = [result for result in results if result.op == "ggml_decode"]
    assert {result.verdict for result in decoded} == {"passed"}
    assert len({result.dtypes for result in decoded}) == 17


def test_a_recipe_that_was_asked_for_is_no_convention_of_the_library():
    found = report("torchao").conventions
    assert "mxfp4 error" in found
    assert "mxfp4 recipe" not in found


def test_compare_says_who_gives_the_same_bytes():
    rows = dict(same_inputs([report(name) for name in ("torchao", "gfloat", "mlx")]))
    torchao, gfloat, mlx = rows["mxfp4, 1,536 weights"]
    assert torchao == gfloat != mlx
    assert "at row 0, column" in mlx
