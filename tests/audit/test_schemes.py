"""Schemes of safetensors, on small matrices. tests/peers has the real ones."""

import numpy as np
import pytest

import dtype_reference as reference
import dtypeproof
from audit_models import faults, opened, plant_in_scheme, save, stored, weights

W = weights(64, 128)
GPTQ = {"quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": 32}}


def gptq(zeros_layout="gptq_zeros"):
    groups = W.reshape(64, 4, 32)
    scales = (np.ptp(groups, axis=2, keepdims=True) / 15).astype(np.float16)
    zeros = np.round(-groups.min(axis=2, keepdims=True) / scales).astype(int)
    codes = (np.round(groups / scales).astype(int) + zeros).clip(0, 15).reshape(W.shape)
    return {
        "a.qweight": ("int32", (16, 64), reference.pack_layout("gptq", codes.T)),
        "a.qzeros": ("int32", (4, 8), reference.pack_layout(zeros_layout, zeros[..., 0].T)),
        "a.scales": stored(scales[..., 0].T, "float16"),
        "a.g_idx": stored(np.arange(128) // 32, "int32"),
    }


@pytest.fixture
def audit(tmp_path):
    def run(model, config=None, source=None, **options):
        save(tmp_path / "file" / "model.safetensors", model | {"b": W[:8]}, config=config)
        own = save(tmp_path / "source.safetensors", (source or {"a.weight": W}) | {"b": W[:8]})
        return dtypeproof.audit(tmp_path / "file", own, **options)

    return run


def test_each_version_of_gptq_has_its_own_zero_points(audit):
    second = {"quantization_config": GPTQ["quantization_config"] | {"checkpoint_format": "gptq_v2"}}
    assert audit(gptq(), GPTQ).summary["passed"] == 2
    assert audit(gptq("gptq_v2_zeros"), second).summary["passed"] == 2
    assert faults(audit(gptq("gptq_v2_zeros"), GPTQ)) == {"zero-point": ["a.qweight"]}
    assert faults(audit(gptq(), second)) == {"zero-point": ["a.qweight"]}


@pytest.mark.parametrize(
    "config", [None, {"quantization_config": GPTQ["quantization_config"] | {"format": "marlin"}}]
)
def test_without_its_settings_a_scheme_is_not_guessed(audit, config):
    report = audit(gptq(), config)
    assert report.ok, report
    assert "could not be decoded" in report.headline


@pytest.mark.parametrize(
    "part",
    [
        {"a.scales": stored(np.ones((64, 4)), "float16")},
        {"a.qzeros": stored(np.ones((3, 8)), "int32")},
        {"a.g_idx": stored(np.arange(128), "int32")},
    ],
)
def test_parts_that_do_not_fit(audit, part):
    assert faults(audit(gptq() | part, GPTQ)) == {"wrong-size": ["a.qweight"]}


def test_codes_that_are_zeroed_in_one_group(audit, tmp_path):
    audit(gptq(), GPTQ)
    with opened(tmp_path / "file", "a.qweight", "word") as (words, _):
        words[4:8, 20] = 0
    report = dtypeproof.audit(tmp_path / "file", tmp_path / "source.safetensors")
    assert faults(report) == {"lost-blocks": ["a.qweight"]}
    assert report.findings[0].first.endswith("at row 20 and column 32")


def test_experts_in_mxfp4(audit, tmp_path):
    codes, scales, _ = reference.block_encode("mxfp4", W)
    model = {
        "e.up_blocks": ("uint8", (2, 32, 4, 16), reference.pack("uint4", codes.ravel())),
        "e.up_scales": stored(scales.reshape(2, 32, 4), "uint8"),
    }
    report = audit(
        model, source={"e.up": W.reshape(2, 32, 128).swapaxes(1, 2)}, decoder="reference"
    )
    assert report.summary["passed"] == 2
    assert report.notes[-1] == "the decoder reads every block of 1 tensor rightly"
    with opened(tmp_path / "file", "e.up_scales") as (data, _):
        data[1, 2, 3] = 0xFF
    assert faults(dtypeproof.audit(tmp_path / "file")) == {"not-finite": ["e.up_blocks"]}


@pytest.mark.parametrize("fault", [None, "shifted-scales", "transposed-scales", "factor"])
def test_ragged_tiles_of_fp8(tmp_path, fault):
    sizes = 2.0 ** np.arange(6).reshape(2, 3)
    scales = (sizes / 448).astype(np.float32)
    spread = sizes.repeat(128, axis=0).repeat(128, axis=1)[:200, :300].astype(np.float32)
    unit = weights(200, 300).clip(-1, 1)
    model = {"a.weight": stored(unit * 448, "float8_e4m3fn"), "a.weight_scale_inv": scales}
    config = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
    file = save(tmp_path / "file" / "model.safetensors", model, config=config)
    if fault:
        plant_in_scheme(file, "a.weight", "a.weight_scale_inv", fault)
    report = dtypeproof.audit(file, save(tmp_path / "s.safetensors", {"a.weight": unit * spread}))
    assert faults(report) == ({fault: ["a.weight"]} if fault else {})
    assert len(report.tensors) == 1


@pytest.mark.parametrize(
    ("symmetric", "found"), [(True, {}), (False, {"missing-part": ["a.weight"]})]
)
def test_zero_points_are_needed_if_the_config_says_so(audit, symmetric, found):
    scales = np.abs(W).max(axis=1, keepdims=True) / 127
    codes = np.rint(W / scales).astype(np.int8)
    model = {"a.weight": ("int8", W.shape, codes.tobytes()), "a.weight_scale": stored(scales)}
    group = {"weights": {"num_bits": 8, "symmetric": symmetric}}
    settings = {"quant_method": "compressed-tensors", "config_groups": {"group_0": group}}
    assert faults(audit(model, {"quantization_config": settings})) == found


def test_there_is_no_verdict_if_no_quantised_tensor_is_paired(audit):
    with pytest.raises(dtypeproof.NoVerdictError, match=r"no quantised tensor .* \[64, 128\]"):
        audit(gptq(), GPTQ, {"a.weight": weights(64, 256, seed=9)})
