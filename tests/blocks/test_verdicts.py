"""No legitimate recipe is accused, and no broken answer passes."""

import ml_dtypes
import numpy as np
import pytest

import dtype_reference as ref
from dtype_conformance.areas.blocks.fields import named_numbers
from dtype_conformance.areas.blocks.formats import block_size, code_count, levels, values_by_code
from dtype_conformance.planning.checks import select_checks
from dtype_reference.dtypes import LATER, block_of, struct_of
from dtype_reference.ggml.decoding import split_bytes
from dtype_reference.ggml.fields import read_codes, values_of
from dtype_spec.dtypes import GROUPS
from in_process import run, verdicts

ENCODING = [f"block/{rule}" for rule in ("nearest", "error", "finite", "zeros", "independent")]


def failures(pattern, profile="standard", **functions):
    outcomes, found = run(pattern, profile, **functions)
    assert any(outcome.result.inputs for outcome in outcomes)
    return [o.result for o in outcomes if o.result.is_failure], found


def only(dtypes, function):
    def declining(dtype, *arguments):
        if dtype not in dtypes:
            raise NotImplementedError
        return function(dtype, *arguments)

    return declining


@pytest.mark.parametrize(
    ("dtypes", "recipe"),
    [
        *((GROUPS["mx"], recipe) for recipe in ("floor", "ceil", "even", "rceil")),
        *((["nvfp4"], r) for r in ("torchao", "modelopt", "compressed-tensors", "no-tensor-scale")),
    ],
)
def test_every_known_recipe_passes_and_is_told(dtypes, recipe):
    encode = only(dtypes, lambda dtype, reals: ref.block_encode(dtype, reals, recipe=recipe))
    failed, found = failures(ENCODING, block_encode=encode)
    assert failed == []
    assert {found[f"{dtype} recipe"] for dtype in dtypes} == {recipe}


def by_blocks(choose):
    """An encoder that shares no code with the reference's. `choose` gives each block's scale."""

    def encode(dtype, reals):
        block, values = block_of(dtype), np.nan_to_num(values_by_code(dtype), nan=1e9)
        numbers = np.pad(reals.astype(float), ((0, 0), (0, -reals.shape[1] % block.size)))
        blocks = numbers.reshape(len(reals), -1, block.size)
        scales, tensor_scale = choose(dtype, blocks)
        divisors = np.maximum(scales.astype(float) * tensor_scale, 1e-300)[..., None]
        order = np.argsort(values)
        midpoints = (values[order][1:] + values[order][:-1]) / 2
        largest = levels(dtype)[-1]
        codes = order[np.searchsorted(midpoints, (blocks / divisors).clip(-largest, largest))]
        return codes.reshape(numbers.shape)[:, : reals.shape[1]].astype("u1"), scales, tensor_scale

    return encode


def as_e8m0(exponents):
    return (2.0 ** exponents.clip(-127, 127)).astype(ml_dtypes.float8_e8m0fnu)


def exponents_of(blocks):
    return np.frexp(np.maximum(np.abs(blocks).max(axis=-1), 2.0**-200))[1] - 1


def least_squares(dtype, blocks):
    """It tries three scales, and so may clamp more than any known recipe does."""
    tried = np.array([exponents_of(blocks) - 2 + more for more in (-1, 0, 1)]).clip(-127, 127)
    values = levels(dtype) * 2.0 ** tried[..., None, None]
    errors = (np.abs(blocks[..., None] - values).min(axis=-1) ** 2).sum(axis=-1)
    return as_e8m0(np.take_along_axis(tried, errors.argmin(axis=0)[None], 0)[0]), 1.0


def nvfp4_with(top, rounds_up=False):
    def choose(dtype, blocks):
        amax = np.abs(blocks).max(axis=-1)
        tensor_scale = float(np.float32(max(amax.max(), 2.0**-110) / (6 * top)))
        wanted = np.minimum(amax / 6 / tensor_scale, 448)
        scales = wanted.astype(ml_dtypes.float8_e4m3fn)
        if rounds_up:
            scales.view("u1")[scales.astype(float) < wanted] += 1
        return scales, tensor_scale

    return choose


@pytest.mark.parametrize(
    ("dtype", "choose"),
    [("mxfp4", least_squares), ("nvfp4", nvfp4_with(256)), ("nvfp4", nvfp4_with(448, True))],
)
def test_a_sound_recipe_that_is_not_known_passes(dtype, choose):
    failed, found = failures(ENCODING, block_encode=only([dtype], by_blocks(choose)))
    assert [(result.id, result.example.note) for result in failed] == []
    assert found[f"{dtype} recipe"] in ("none that is known", "even, with exceptions")


def test_an_encoder_may_flush_subnormals():
    def encode(dtype, reals):
        return ref.block_encode(dtype, np.where(np.abs(reals) < 2.0**-126, 0, reals))

    assert failures("block/*/tiny", block_encode=encode)[0] == []


@pytest.mark.parametrize("off_by", [-1, 2, 100])
def test_nearest_codes_under_a_bad_scale_fail_the_bound_alone(off_by):
    encode = by_blocks(lambda _, blocks: (as_e8m0(exponents_of(blocks) - 2 + off_by), 1.0))
    failed, _ = failures(ENCODING, block_encode=only(["mxfp4"], encode))
    assert {result.rule for result in failed} == {"block/error"}


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (lambda codes, scales, one: (codes.T[1:], scales, one), "`codes` has the shape"),
        (lambda codes, scales, one: (codes, scales.ravel(), one), "`scales` has the shape"),
        (lambda codes, scales, one: (codes, scales - 1, 2.0), "has none"),
        (lambda codes, scales, one: (codes, scales, np.nan), "has none"),
        (lambda codes, scales, one: (codes, scales | 255, one), "comes back as nan"),
    ],
)
def test_a_malformed_answer_meets_no_condition(spoil, note):
    encode = only(["mxfp4"], lambda dtype, reals: spoil(*ref.block_encode(dtype, reals)))
    outcomes, _ = run([f"{rule}/mxfp4/" for rule in ENCODING], block_encode=encode)
    assert {outcome.result.verdict for outcome in outcomes} == {"failed"}
    assert all(note in outcome.result.example.note for outcome in outcomes)


def test_an_encoder_that_writes_only_zeros_fails_in_every_format():
    def block_encode(dtype, reals):
        codes, scales, _ = ref.block_encode(dtype, reals)
        return codes * 0, scales * 0, 1.0

    def ggml_encode(dtype, reals):
        return bytes(ref.nbytes(dtype, reals.size))

    functions = {"block_encode": block_encode, "ggml_encode": ggml_encode}
    assert verdicts("block/error/*/shapes", **functions) == {"failed"}


def test_a_decoder_may_give_its_zeros_either_sign_but_for_one_rule():
    def block_decode(*arguments):
        return ref.block_decode(*arguments) + np.float32(0)

    def ggml_decode(*arguments):
        reals = ref.ggml_decode(*arguments)
        reals[::3] += np.float32(0)
        return reals

    patterns = ["block/decode", "block/negative-zero", "ggml/decode/*/counts"]
    failed, _ = failures(patterns, block_decode=block_decode, ggml_decode=ggml_decode)
    assert {result.rule for result in failed} == {"block/negative-zero"}


@pytest.mark.parametrize(
    ("item_type", "verdict"), [("f4", "passed"), (ml_dtypes.bfloat16, "failed")]
)
def test_nvfp4s_scales_may_be_multiplied_first_but_not_coarsely(item_type, verdict):
    def block_decode(dtype, codes, scales, tensor_scale):
        both = scales.view(ml_dtypes.float8_e4m3fn).astype("f4") * tensor_scale
        factors = both.astype(item_type).astype("f4").repeat(16, axis=1)
        return codes.view(ml_dtypes.float4_e2m1fn).astype("f4") * factors

    assert verdicts("block/tensor-scale/nvfp4/any", block_decode=block_decode) == {verdict}


def grid_calls(spec, pattern):
    checks = select_checks(spec, spec.profiles["standard"].asking_for(LATER), pattern)
    return [step.call.args for check in checks if check.is_grid for step in check.steps()]


@pytest.mark.parametrize("dtype", GROUPS["ggml-all"])
def test_every_bit_of_a_ggml_block_changes_an_answer(spec, dtype):
    size, width = block_size(dtype), ref.nbytes(dtype, block_size(dtype))
    data = b"".join(args["data"] for args in grid_calls(spec, f"ggml/decode/{dtype}/"))
    blocks = np.frombuffer(data, np.uint8).reshape(-1, width)
    right = ref.ggml_decode(dtype, data, len(blocks) * size).reshape(-1, size)
    flips = np.packbits(np.eye(8 * width, dtype=bool), axis=1)
    if dtype == "ggml_q8_k":  # only dot products read its sums
        flips = flips[: -8 * struct_of(dtype).fields["bsums"]]
    for block, values in zip(blocks[::-1], right[::-1], strict=True):
        flipped = ref.ggml_decode(dtype, (block ^ flips).tobytes(), len(flips) * size)
        is_same = np.isclose(flipped.reshape(-1, size), values, rtol=0, atol=0, equal_nan=True)
        flips = flips[is_same.all(axis=1)]
        if not len(flips):
            break
    # ggml ignores the sign bits of NVFP4's four scales, as `ggml/reserved` checks.
    assert len(flips) == (4 if dtype == "ggml_nvfp4" else 0)


@pytest.mark.parametrize("dtype", LATER)
def test_every_entry_sign_and_scale_has_a_say(spec, dtype):
    struct, calls = struct_of(dtype), grid_calls(spec, f"ggml/decode/{dtype}/every-quant")
    data = b"".join(args["data"] for args in calls)
    count = sum(args["count"] for args in calls)
    blocks = split_bytes(dtype, data, count)
    is_heard = ref.ggml_decode(dtype, data, count).reshape(len(blocks), -1) != 0
    for name, numbers in named_numbers(struct).items():
        if name != "d":
            codes = read_codes(struct, numbers, blocks)
            heard = codes[is_heard.reshape(*codes.shape, -1).all(axis=-1)]
            unheard = np.setdiff1d(np.arange(code_count(numbers)), heard)
            assert not values_of(numbers, unheard).any(), name


@pytest.mark.parametrize("dtype", [*GROUPS["mx"], "nvfp4"])
def test_every_code_is_decoded_under_every_scale(spec, dtype):
    pairs = set()
    for args in grid_calls(spec, f"block/*/{dtype}/every-*"):
        scales = args["scales"].repeat(block_size(dtype), axis=1).astype(int)
        pairs |= set((256 * scales + args["codes"]).ravel().tolist())
    assert len(pairs) == 256 * len(values_by_code(dtype))


@pytest.mark.parametrize("dtype", ["mxfp4", "nvfp4", "nf4", "ggml_q4_0", "ggml_q4_k"])
def test_the_peak_takes_every_position_with_either_sign(spec, dtype):
    calls = grid_calls(spec, f"block/error/{dtype}/usual")
    blocks = np.concatenate([args["reals"].reshape(-1, block_size(dtype)) for args in calls])
    places = np.abs(blocks).argmax(axis=1)
    signs = np.signbit(blocks[np.arange(len(blocks)), places])
    assert len(set(zip(places, signs, strict=True))) == 2 * block_size(dtype)
