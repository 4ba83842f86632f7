"""Each fault, planted in one tensor, is found in that tensor and in no other."""

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from audit_models import (
    as_llama_cpp,
    copy_tensor,
    faults,
    llama,
    opened,
    plant_in_ggml,
    save,
    stored,
    weights,
)

CAUSES = "swapped-nibbles shifted-scales transposed-scales zero-point factor lost-tail lost-blocks"
CAUSES += " other-dtype not-finite wrong-values"
A = weights(64, 96)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return save(tmp_path_factory.mktemp("source") / "model.safetensors", llama())


@pytest.mark.parametrize("dtype", ["ggml_q4_0", "ggml_q8_0"])
@pytest.mark.parametrize("name", ["blk.1.attn_q.weight", "token_embd.weight"])
@pytest.mark.parametrize("cause", CAUSES.split())
def test_each_cause(tmp_path, source, cause, name, dtype):
    file = save(tmp_path / "file.gguf", as_llama_cpp(llama()), dtype)
    plant_in_ggml(file, name, cause)
    assert faults(dtypeproof.audit(file, source)) == {cause: [name]}


@pytest.mark.parametrize("cause", CAUSES.split())
@pytest.mark.parametrize("name", ["t.1.attn_q.weight", "token_embd.weight"])
def test_each_cause_under_names_that_say_nothing(tmp_path, cause, name):
    model = {old.replace("blk", "t"): x for old, x in as_llama_cpp(llama()).items()}
    file = save(tmp_path / "file.gguf", model, "ggml_q4_0")
    plant_in_ggml(file, name, cause)
    source = save(tmp_path / "source.safetensors", {f"x.{old}": x for old, x in llama().items()})
    assert faults(dtypeproof.audit(file, source)) == {cause: [name]}


@pytest.mark.parametrize(
    ("name", "other"),
    [("1.ffn_up", "2.ffn_up"), ("0.attn_v", "0.attn_q"), ("1.attn_norm", "0.attn_norm")],
)
def test_another_tensors_weights(tmp_path, source, name, other):
    file = save(tmp_path / "file.gguf", as_llama_cpp(llama()), "ggml_q4_0")
    copy_tensor(file, f"blk.{name}.weight", f"blk.{other}.weight")
    report = dtypeproof.audit(file, source)
    assert faults(report) == {"other-tensor": [f"blk.{name}.weight"]}
    assert f"those of model.layers.{other[0]}." in report.findings[0].description


def test_one_fault_is_one_finding_across_its_tensors(tmp_path, source):
    model = as_llama_cpp(llama())
    file = save(tmp_path / "file.gguf", model, "ggml_q4_0")
    matrices = [name for name, x in model.items() if x.ndim > 1]
    for name in matrices:
        plant_in_ggml(file, name, "swapped-nibbles")
    assert faults(dtypeproof.audit(file, source)) == {"swapped-nibbles": matrices}


def test_neighbours_packed_into_one_byte(tmp_path, source):
    model, name = as_llama_cpp(llama()), "blk.0.ffn_up.weight"
    model[name] = model[name].reshape(-1, 16, 2).swapaxes(1, 2).reshape(model[name].shape)
    report = dtypeproof.audit(save(tmp_path / "file.gguf", model, "ggml_q4_0"), source)
    assert faults(report) == {"misordered": [name]}


def test_noise_in_one_layer(tmp_path, source):
    model = as_llama_cpp(llama()) | {"blk.2.ffn_up.weight": weights(96, 128, seed=77)}
    model["blk.0.attn_norm.weight"] = 1 + weights(128, seed=77)
    report = dtypeproof.audit(save(tmp_path / "file.gguf", model, "ggml_q4_0"), source)
    assert faults(report) == {"wrong-values": ["blk.0.attn_norm.weight", "blk.2.ffn_up.weight"]}


def test_noise_in_every_tensor_of_a_dtype(tmp_path, source):
    noisy = [name for name in llama() if "proj" in name]
    model = llama() | {name: stored(llama(seed=3)[name], "ggml_q4_0") for name in noisy}
    report = dtypeproof.audit(save(tmp_path / "file.gguf", model), source)
    assert faults(report) == {"wrong-values": noisy}


def test_three_lost_blocks_in_a_long_row_and_their_place(tmp_path):
    row = weights(1, 2**20)
    file = save(tmp_path / "file.gguf", {"a": row}, "ggml_q4_0")
    with opened(file, "a") as (blocks, _):
        blocks[[9000, 20000, 30000]] = 0
    report = dtypeproof.audit(file, save(tmp_path / "source.safetensors", {"a": row}))
    [finding] = report.findings
    assert finding.first == "block 9000 of a, at row 0 and column 288000"
    assert finding.description.startswith("3 of its 32,768 blocks are wrong")


def test_three_wrong_blocks_in_a_large_vocabulary(tmp_path):
    model = {"a": weights(70_000, 32)}
    file = save(tmp_path / "file.gguf", model, "ggml_q4_0")
    plant_in_ggml(file, "a", "wrong-values")
    source = save(tmp_path / "source.safetensors", model)
    assert faults(dtypeproof.audit(file, source)) == {"wrong-values": ["a"]}


def by_way_of(narrow, dtype):
    return stored(reference.decode(narrow, reference.encode(narrow, A)), dtype)


@pytest.mark.parametrize(
    ("tensor", "scale", "cast", "fault"),
    [
        (stored(A), 1, "exact", None),
        (stored(A, "bfloat16"), 1, "nearest", None),
        (stored(A, "bfloat16", rounding="nearest-away"), 1, "nearest", None),
        (stored(A, "bfloat16", rounding="up"), 1, "to a neighbour", None),
        (stored(A * 64, "float8_e4m3fn"), 64, "nearest", None),
        (stored(A * 32, "float4_e2m1fn", overflow="saturate"), 32, "nearest", None),
        (stored(A, "bfloat16", rounding="toward-zero"), 1, "truncated", "truncated"),
        (stored(A, "float16", rounding="toward-zero"), 1, "truncated", "truncated"),
        (stored(A, "float16", subnormals="flush"), 1, "flushed", "flushed"),
        (stored(A * 2**20, "float16"), 2**20, "overflowed", "overflowed"),
        (stored(A * 2**20, "float16", overflow="saturate"), 2**20, "overflowed", "overflowed"),
        (by_way_of("bfloat16", "float16"), 1, "by way of bfloat16", "narrower"),
        (by_way_of("bfloat16", "float32"), 1, "by way of bfloat16", "narrower"),
        (by_way_of("float16", "bfloat16"), 1, "by way of float16", "narrower"),
        (by_way_of("float8_e5m2", "float16"), 1, "by way of float8_e5m2", "narrower"),
        (("float16", *stored(A, "bfloat16")[1:]), 1, "", "other-dtype"),
        (("bfloat16", *stored(A, "float16")[1:]), 1, "", "other-dtype"),
        (("float8_e5m2", *stored(A * 64, "float8_e4m3fn")[1:]), 64, "", "other-dtype"),
        (("float32", A.shape, A.byteswap().tobytes()), 1, "", "other-dtype"),
        (stored(A * 1.5, "bfloat16"), 1, "", "factor"),
        (stored(np.r_[A[:-1], 0 * A[:1]], "float16"), 1, "", "lost-tail"),
        (stored(np.c_[A[:, :-8], 0 * A[:, :8]], "float16"), 1, "", "lost-tail"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else str(value),
)
def test_a_cast_is_named(tmp_path, tensor, scale, cast, fault):
    file = save(tmp_path / "file.safetensors", {"a": tensor})
    report = dtypeproof.audit(file, save(tmp_path / "source.safetensors", {"a": A * scale}))
    assert faults(report) == ({fault: ["a"]} if fault else {})
    assert report.tensors[0].cast == cast


def test_an_integer_that_float64_cannot_tell_from_its_source(tmp_path):
    ids = np.arange(2**62, 2**62 + 8)
    file = save(
        tmp_path / "file.safetensors", {"a": A, "ids": stored(ids + (ids % 8 == 3), "int64")}
    )
    source = save(tmp_path / "source.safetensors", {"a": A, "ids": stored(ids, "int64")})
    assert faults(dtypeproof.audit(file, source)) == {"wrong-values": ["ids"]}


@pytest.mark.parametrize(
    ("dtype", "byte", "value", "cause"),
    [
        ("ggml_q8_0", 1, 0x7E, "not-finite"),
        ("ggml_tq2_0", 5, 0xFF, "reserved"),
        ("ggml_mxfp4", 0, 0xFF, "reserved"),
        ("ggml_nvfp4", 2, 0x7F, "reserved"),
    ],
)
def test_with_no_source(tmp_path, dtype, byte, value, cause):
    file = save(tmp_path / "file.gguf", {"a": weights(8, 256), "b": weights(8, 256)}, dtype)
    assert dtypeproof.audit(file).ok
    with opened(file, "b") as (blocks, _):
        blocks[3, byte] = value
    report = dtypeproof.audit(file)
    assert faults(report) == {cause: ["b"]}
    assert report.findings[0].first.startswith("block 3 of b")


@pytest.mark.parametrize("dtype", ["float16", "ggml_q8_0"])
@pytest.mark.parametrize("prefix", ["", "x."])
def test_a_matrix_of_zeros_in_every_layer(tmp_path, dtype, prefix):
    lost = [name for name in llama() if "down_proj" in name]
    model = {name: 0 * x if name in lost else x for name, x in llama().items()}
    renamed = {name.replace("down_proj", f"{prefix}down_proj"): x for name, x in llama().items()}
    file, source = (
        save(tmp_path / "f.gguf", model, dtype),
        save(tmp_path / "s.safetensors", renamed),
    )
    assert list(map(sorted, faults(dtypeproof.audit(file, source)).values())) == [lost]


def test_zeros_are_no_sign_of_a_narrower_dtype(tmp_path):
    source = save(tmp_path / "source.safetensors", {"a": A, "bias": A[0] * np.float32(1e-4)})
    file = save(tmp_path / "file.safetensors", {"a": A, "bias": 0 * A[0]})
    [finding] = dtypeproof.audit(file, source).findings
    assert (finding.severity, finding.tensors) == ("wrong", ["bias"])
