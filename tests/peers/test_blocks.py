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
from dtype_reference.formats.ggml_structs import STRUCTS, block_bytes
from dtype_reference.ggml.encoding import ENCODERS
from dtype_spec.arrays import REALS
from dtype_spec.dtypes import GROUPS
from in_process import run

C = ctypes.CDLL(os.environ["GGML_LIBRARY"])
C.ggml_type_name.restype = ctypes.c_char_p
C.ggml_quantize_requires_imatrix.restype = ctypes.c_bool
# Q2_0 is newer than CI's ggml. Name a later build in GGML_LIBRARY to compare it too.
NOT_IN_C = set() if hasattr(C, "dequantize_row_q2_0") else {"ggml_q2_0"}
NOT_DECODED_BY_GGUF = {"ggml_q1_0", "ggml_q2_0", "ggml_q8_k"}


def report(name):
    return read_report(REPORTS / f"{name}.json")


def in_c(dtypes):
    return [dtype for dtype in dtypes if dtype not in NOT_IN_C]


def name_in_c(dtype):
    return dtype.removeprefix("ggml_").replace("_k", "_K")


def decoded_in_c(dtype, data, count):
    reals = np.full(count, np.nan, np.float32)
    decoder = C[f"dequantize_row_{name_in_c(dtype)}"]
    decoder(data, ctypes.c_void_p(reals.ctypes.data), ctypes.c_int64(count))
    return reals


def encoded_in_c(dtype, reals):
    kind, (rows, columns) = STRUCTS[dtype].type_number, reals.shape
    data = ctypes.create_string_buffer(nbytes(dtype, reals.size))
    if dtype == "ggml_q8_k":  # which ggml_quantize_chunk does not take
        C.quantize_row_q8_K_ref(reals.tobytes(), data, ctypes.c_int64(reals.size))
        return data.raw
    importance = None
    if C.ggml_quantize_requires_imatrix(kind):
        importance = np.ones(columns, np.float32).tobytes()
    lengths = map(ctypes.c_int64, (0, rows, columns))
    C.ggml_quantize_chunk(kind, reals.tobytes(), data, *lengths, importance)
    return data.raw


def random_blocks(dtype):
    """So many that each entry of the longest codebook comes about thirty times."""
    count = 2000 * block_size(dtype)
    return np.random.default_rng(0).bytes(nbytes(dtype, count)), count


@pytest.mark.parametrize("dtype", in_c(STRUCTS))
def test_a_type_has_its_number_and_size_in_c(dtype):
    kind = STRUCTS[dtype].type_number
    assert C.ggml_type_name(kind).decode() == name_in_c(dtype)
    assert C.ggml_blck_size(kind) == block_size(dtype)
    assert C.ggml_type_size(kind) == block_bytes(STRUCTS[dtype])


def test_no_block_type_of_ggufs_is_missing():
    theirs = {kind.value for kind, (size, _) in gguf.GGML_QUANT_SIZES.items() if size > 1}
    assert theirs <= {struct.type_number for struct in STRUCTS.values()}


@pytest.mark.parametrize("dtype", in_c(GROUPS["ggml-all"]))
def test_random_bytes_decode_as_in_c(dtype):
    data, count = random_blocks(dtype)
    ours, theirs = ggml_decode(dtype, data, count), decoded_in_c(dtype, data, count)
    assert not REALS.differs(ours, theirs, "").any()


@pytest.mark.parametrize("dtype", sorted(set(GROUPS["ggml-all"]) - NOT_DECODED_BY_GGUF))
def test_random_bytes_decode_as_in_gguf(dtype):
    data, count = random_blocks(dtype)
    kind = gguf.GGMLQuantizationType(STRUCTS[dtype].type_number)
    with np.errstate(all="ignore"):
        theirs = gguf.quants.dequantize(np.frombuffer(data, np.uint8), kind)
    assert not REALS.differs(ggml_decode(dtype, data, count), theirs, "").any()


@pytest.mark.parametrize("dtype", in_c(ENCODERS))
def test_random_numbers_encode_as_in_c(dtype):
    random = np.random.default_rng(0)
    sizes = 2.0 ** random.integers(-20, 12, (2000, 1))
    reals = (random.normal(size=(2000, block_size(dtype))) * sizes).astype(np.float32)
    reals.view(np.uint32)[::2] &= 0xFFF80000  # few bits, so that many are ties
    assert ggml_encode(dtype, reals) == encoded_in_c(dtype, reals)


@pytest.mark.parametrize("dtype", in_c(LATER))
def test_ggmls_encoder_of_a_later_type_meets_the_conditions(dtype):
    outcomes, _ = run(f"block/*/{dtype}/", "ggml-all", ggml_encode=encoded_in_c)
    results = [outcome.result for outcome in outcomes]
    assert [result.id for result in results if result.is_failure] == []
    passed = {result.rule for result in results if result.verdict == "passed"}
    assert passed >= {"block/finite", "block/zeros", "block/independent"}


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


@pytest.mark.parametrize("name", ["gguf", "ggml"])
def test_the_fifteen_usual_types_are_decoded(name):
    decoded = [r for r in report(name).results if r.op == "ggml_decode"]
    usual = [result for result in decoded if result.dtypes[0] not in LATER]
    assert {result.verdict for result in usual} == {"passed"}
    assert len({result.dtypes for result in usual}) == 15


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


def test_a_recipe_that_was_asked_for_is_no_convention_of_the_library():
    found = report("torchao").conventions
    assert "mxfp4 error" in found
    assert "mxfp4 recipe" not in found


def test_compare_says_who_gives_the_same_bytes():
    rows = dict(same_inputs([report(name) for name in ("torchao", "gfloat", "mlx")]))
    torchao, gfloat, mlx = rows["mxfp4, 1,536 weights"]
    assert torchao == gfloat != mlx
    assert "at row 0, column" in mlx
