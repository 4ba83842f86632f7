"""A block kernel that is right in small calls alone fails, and a right one passes in any shape."""

import numpy as np
import pytest

import dtype_reference as ref
from dtype_conformance.areas.blocks.area import AREA
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import select_checks
from dtype_conformance.planning.shapes import is_aligned
from in_process import run, verdicts


def failed(pattern, **functions):
    outcomes, _ = run(pattern, **functions)
    return {outcome.check.id: outcome for outcome in outcomes if outcome.result.is_failure}


def example(outcome):
    """The arguments of the call that a failure was cut down to."""
    return outcome.observations[-1].step.call.args


def require_whole_tiles(matrix):
    if any(length % 128 for length in matrix.shape):
        raise NotImplementedError


def test_a_row_index_of_8_bits_fails_and_is_cut_down():
    def block_decode(dtype, codes, scales, tensor_scale):
        return ref.block_decode(dtype, codes, scales[np.arange(len(scales)) % 256], tensor_scale)

    found = failed("block/decode/mxfp8_e4m3/", block_decode=block_decode)
    assert {id_.split("/")[-1] for id_ in found} >= {"ragged", "layer"}
    layer = found["block/decode/mxfp8_e4m3/shapes/layer"]
    assert example(layer)["codes"].shape == (512, 32)


def test_an_encoder_with_too_few_launches_fails_and_is_cut_down():
    def block_encode(dtype, reals):
        codes, scales, tensor_scale = ref.block_encode(dtype, reals)
        scales[:, 64:] = 0
        return codes, scales, tensor_scale

    [layer] = failed("block/error/mxfp4/shapes/", block_encode=block_encode).values()
    assert example(layer)["reals"].shape == (1, 4096)
    assert "row 0, column 20" in layer.result.example.note


def test_an_element_index_of_16_bits_fails():
    def ggml_decode(dtype, data, count):
        return ref.ggml_decode(dtype, data, count)[np.arange(count) % 2**16]

    [layer] = failed("ggml/decode/ggml_q5_k/", ggml_decode=ggml_decode).values()
    assert example(layer)["count"] <= 2**17


@pytest.mark.parametrize(
    ("shape", "seen"), [("layer", np.s_[:256]), ("layer", np.s_[-128:]), ("ragged", np.s_[:-1])]
)
def test_a_tensor_scale_must_see_every_row(shape, seen):
    def block_encode(dtype, reals):
        amax = np.abs(reals[seen] if len(reals) > 256 else reals).max()
        return ref.block_encode(dtype, reals.clip(-amax, amax))

    assert verdicts(f"block/error/nvfp4/shapes/{shape}", block_encode=block_encode) == {"failed"}


def test_scales_that_are_kept_from_an_earlier_call_fail():
    kept = {}

    def block_decode(dtype, codes, scales, tensor_scale):
        return ref.block_decode(dtype, codes, kept.setdefault(scales.shape, scales), tensor_scale)

    assert verdicts("block/decode/nf4/shapes/again", block_decode=block_decode) == {"failed"}


@pytest.mark.parametrize(("factor", "verdict"), [(1, "passed"), (0, "failed")])
def test_a_kernel_that_takes_only_whole_tiles_is_judged(factor, verdict):
    def block_encode(dtype, reals):
        require_whole_tiles(reals)
        return ref.block_encode(dtype, reals * np.float32(factor))

    def block_decode(dtype, codes, scales, tensor_scale):
        require_whole_tiles(codes)
        return ref.block_decode(dtype, codes, scales, tensor_scale * factor)

    kernel = {"block_encode": block_encode, "block_decode": block_decode}
    for rule in "decode", "tensor-scale", "error":
        assert verdicts(f"block/{rule}/nvfp4/", **kernel) == {verdict, "unsupported"}


def test_a_dtype_that_is_declined_is_sent_no_layer():
    sizes = []

    def block_encode(dtype, reals):
        sizes.append(reals.size)
        raise NotImplementedError

    assert verdicts("block/error/nvfp4/shapes/layer", block_encode=block_encode) == {"unsupported"}
    assert max(sizes) <= 256 * 512


def test_every_rule_that_whole_tiles_can_break_comes_in_them(spec):
    checks = select_checks(spec, spec.profiles["standard"], ["block/", "ggml/"])
    aligned = [check for check in checks if check.id.endswith("/aligned")]
    judged = {check.rule_id for check in checks if not check.rule.open}
    assert judged - {check.rule_id for check in aligned} == {"block/short"}
    assert all(is_aligned(step.call) for check in aligned for step in check.steps())


@pytest.mark.parametrize(
    ("profile", "check_id"),
    [
        ("standard", "block/tensor-scale/nvfp4/any/aligned"),
        ("standard", "block/short/nf4/rows/ragged"),
        ("standard", "block/error/nvfp4/shapes/ragged"),
        ("standard", "ggml/decode/ggml_q4_k/counts/again"),
        ("torchao", "torchao/recipe/nvfp4/usual/aligned"),
        ("ggml", "ggml/encode/ggml_q5_1/usual/aligned"),
    ],
)
def test_a_gathered_answer_is_the_answer_to_the_whole_call(spec, profile, check_id):
    [check] = select_checks(spec, spec.profiles[profile], check_id)
    for step in check.steps():
        op, args = call = spec.profiles[profile].as_usual(step).call
        small = right_answer(call._replace(args=args | step.pool.small)).result
        np.testing.assert_equal(step.pool.gather(small), right_answer(call).result, op)


@pytest.mark.parametrize("place", [(0, 0), (77, 100), (511, 511)])
def test_one_wrong_block_among_its_repeats_is_found_in_its_place(place):
    args = {"dtype": "mxfp4", "reals": np.full((512, 512), 4, np.float32)}
    codes, scales, tensor_scale = ref.block_encode(**args)
    got = {"codes": codes, "scales": scales, "tensor_scale": tensor_scale}
    nearest = AREA.conditions["block_encode", "nearest"]
    assert nearest(args, got) is None
    codes[place] = 0
    breach = nearest(args, got)
    assert np.argwhere(breach.wrong).tolist() == [list(place)]
    assert breach.note == "at row {}, column {}, 4 comes back as 0".format(*place)


def test_a_large_answer_of_the_wrong_shape_fails():
    def block_encode(dtype, reals):
        codes, scales, tensor_scale = ref.block_encode(dtype, reals)
        return codes, scales.T, tensor_scale

    assert verdicts("block/nearest/mxfp4/usual/aligned", block_encode=block_encode) == {"failed"}
