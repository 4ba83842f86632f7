"""`audit` on a real model, as llama.cpp and the safetensors libraries convert it.

The whole model goes through llama.cpp once. The rest use its first three layers, the last of which
has an input thousands of times as large as the others, which calibration gives up most for.
"""

import json
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

import dtypeproof
from audit_models import copy_tensor, faults, plant_in_ggml, plant_in_scheme

sys.path.append(str(Path(__file__).parent))
import audit_conversions as convert

LAYERS = 3


@pytest.fixture(scope="module")
def model():
    return Path(snapshot_download(convert.MODEL, allow_patterns=["*.json", "model.safetensors"]))


def first_layers(weights, count):
    kept = tuple(f"model.layers.{layer}." for layer in range(count))
    return {name: tensor for name, tensor in weights.items() if name.startswith(kept)}


def to_llama_cpp(folder, model, weights, kind, *options):
    config = json.loads((model / "config.json").read_text())
    whole = convert.to_gguf(folder / "bf16.gguf", weights, config)
    convert.llama_cpp("llama-quantize", *options, whole, folder / f"{kind}.gguf", kind)
    whole.unlink()
    return folder / f"{kind}.gguf"


def assert_sound(file, source, count, **options):
    report = dtypeproof.audit(file, source, **options)
    assert report.ok, report
    assert report.summary == {"passed": count, "failed": 0, "not paired": 0, "not decoded": 0}
    return report


def test_the_whole_model_in_shards(model, tmp_path):
    file = to_llama_cpp(tmp_path, model, load_file(model / "model.safetensors"), "Q4_K_M")
    (tmp_path / "shards").mkdir()
    convert.llama_cpp("llama-gguf-split", "--split-max-tensors", 100, file, tmp_path / "shards/m")
    report = assert_sound(tmp_path / "shards", model, 272, decoder="ggml")
    assert report.notes[0].startswith("60 tensors are permuted by rows")
    assert report.notes[1] == "the decoder reads every block of 211 tensors rightly"
    ratios = [t.error / t.expected for t in report.tensors if t.dtype.startswith("ggml")]
    assert 0.75 < min(ratios) <= max(ratios) < 1


def test_llama_cpp_with_an_importance_matrix_and_with_faults(model, tmp_path):
    weights = first_layers(load_file(model / "model.safetensors"), LAYERS)
    source = convert.save(tmp_path / "source", weights)
    matrix = convert.to_importance_matrix(tmp_path / "im.gguf", convert.activations(model, LAYERS))
    common = "swapped-nibbles", "shifted-scales", "transposed-scales", "zero-point", "factor"
    causes = *common, "lost-tail", "other-dtype", "lost-blocks", "not-finite", "wrong-values"
    kinds = "ffn_down", "attn_q", "attn_k", "ffn_up"
    names = [f"blk.{layer}.{kind}.weight" for kind in kinds for layer in range(LAYERS)]
    for turn, kind in enumerate(["IQ4_NL", "Q8_0", "Q4_K_M"]):
        options = ["--imatrix", matrix] if kind == "IQ4_NL" else []
        file = to_llama_cpp(tmp_path, model, weights, kind, *options)
        assert_sound(file, source, len(weights))
        # Each cause is planted in a tensor of its own, and ffn_down gets another in each file.
        planted = dict(zip(causes[3 * turn :] + causes[: 3 * turn], names, strict=False))
        for cause, name in planted.items():
            plant_in_ggml(file, name, cause)
        copy_tensor(file, "blk.1.ffn_gate.weight", "blk.2.ffn_gate.weight")
        planted["other-tensor"] = "blk.1.ffn_gate.weight"
        assert faults(dtypeproof.audit(file, source)) == {c: [n] for c, n in planted.items()}


def compressed(preset, format):
    return lambda *own: convert.to_compressed_tensors(*own, preset, format)


ALL = "swapped-nibbles", "shifted-scales", "transposed-scales", "zero-point", "factor", "lost-tail"
NO_ZERO_POINT = tuple(cause for cause in ALL if cause != "zero-point")
SCALES = "shifted-scales", "transposed-scales", "factor"
# Each with the suffixes of its codes and its scales, and the faults to plant.
SCHEMES = {
    "gptq": (convert.to_gptq, "qweight", "scales", (*ALL, "other-dtype")),
    "awq": (convert.to_awq, "qweight", "scales", ALL),
    "mlx": (convert.to_mlx, "weight", "scales", (*ALL[:4], "lost-tail", "other-dtype")),
    "mlx 3 bits": (lambda *own: convert.to_mlx(*own, 3), "weight", "scales", SCALES[:2]),
    "mlx mxfp4": (lambda *own: convert.to_mlx(*own, 4, 32, "mxfp4"), "weight", "scales", ALL[:3]),
    "nf4": (lambda *own: convert.to_bitsandbytes(*own), "weight", "weight.absmax", ALL[:2]),
    "fp4": (
        lambda *own: convert.to_bitsandbytes(*own, "fp4", False),
        "weight",
        "weight.absmax",
        ("swapped-nibbles", "shifted-scales", "factor", "lost-tail"),
    ),
    "w4a16": (compressed("W4A16_ASYM", "pack-quantized"), "weight_packed", "weight_scale", ALL),
    "nvfp4": (
        compressed("NVFP4A16", "nvfp4-pack-quantized"),
        "weight_packed",
        "weight_scale",
        NO_ZERO_POINT,
    ),
    "fp8 tiles": (compressed("FP8_BLOCK", "float-quantized"), "weight", "weight_scale", SCALES),
}


def test_safetensors_schemes(model, tmp_path, subtests):
    weights = first_layers(load_file(model / "model.safetensors"), LAYERS)
    source = convert.save(tmp_path / "source", weights)
    inputs = convert.activations(model, LAYERS)
    # No two are of one kind.
    modules = "1.self_attn.q", "0.self_attn.o", "1.mlp.down", "2.self_attn.k", "2.mlp.gate"
    modules += "1.self_attn.v", "0.mlp.up"
    for name, (make, codes, scales, causes) in SCHEMES.items():
        with subtests.test(name):
            file = make(tmp_path / name, weights, *[inputs] * (name in ("gptq", "awq")))
            assert_sound(file, source, len(weights))
            planted = {}
            for cause, module in zip(causes, modules, strict=False):
                prefix = f"model.layers.{module}_proj"
                plant_in_scheme(file, f"{prefix}.{codes}", f"{prefix}.{scales}", cause)
                planted[cause] = [f"{prefix}.{codes}"]
            assert faults(dtypeproof.audit(file, source)) == planted
