"""Decoders and encoders that work in 16 bits, and encoders that are given the tensor's scale."""

from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import dtype_reference as ref
import dtypeproof
from dtype_conformance.planning.checks import select_checks
from dtype_reference.dtypes import LATER
from in_process import run, verdicts

TYPES = {"float32": np.float32, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}
HALVES = "bfloat16", "float16"
E2M1, E4M3 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn


def rounding(real_dtype):
    return lambda x: np.asarray(x, np.float32).astype(TYPES[real_dtype]).astype(np.float32)


def truncated(x):
    return (x.view(np.uint32) & 0xFFFF0000).view(np.float32)


def q2_k_decoder(formula):
    """`formula` takes a function that rounds, and then the five numbers of each element."""

    def ggml_decode(dtype, data, count, real_dtype="float32"):
        if dtype != "ggml_q2_k":
            raise NotImplementedError
        blocks = np.frombuffer(data, np.uint8).reshape(-1, 84)
        groups = blocks[:, :16, None].astype(np.float32)
        shifts = np.arange(0, 8, 2)[:, None]
        q = (blocks[:, 16:80].reshape(-1, 2, 1, 32) >> shifts & 3).reshape(-1, 16, 16)
        d, dmin = blocks[:, 80:].copy().view("<f2").astype(np.float32).T[..., None, None]
        numbers = q.astype(np.float32), groups % 16, d, groups // 16, dmin
        with np.errstate(all="ignore"):
            return formula(rounding(real_dtype), *numbers).ravel()

    return ggml_decode


def at_each_step(r, q, s, d, m, dmin):
    return r(r(r(r(d) * s) * q) - r(r(dmin) * m))


@pytest.mark.parametrize("real_dtype", HALVES)
@pytest.mark.parametrize(
    "formula",
    [
        lambda r, q, s, d, m, dmin: r(d * s * q - dmin * m),
        at_each_step,
        lambda r, q, s, d, m, dmin: r(r(r(d * s) * q) - r(dmin * m)),
        lambda r, q, s, d, m, dmin: r(r(d * s) * q - r(dmin * m)),
        lambda r, q, s, d, m, dmin: r(r(r(d) * r(s * q)) - r(r(dmin) * m)),
        lambda r, q, s, d, m, dmin: r(r(r(d * q) * s) - r(dmin * m)),
    ],
)
def test_a_decoder_may_round_once_or_at_each_step(formula, real_dtype):
    pattern = f"half/decode/ggml_q2_k/{real_dtype}"
    assert verdicts(pattern, ggml_decode=q2_k_decoder(formula)) == {"passed"}


@pytest.mark.parametrize(
    "formula",
    [
        lambda r, q, s, d, m, dmin: truncated(d * s * q - dmin * m),
        lambda r, q, s, d, m, dmin: r(truncated(d) * s * q - dmin * m),
        lambda r, q, s, d, m, dmin: r(rounding("float16")(d * s) * q - dmin * m),
        lambda r, q, s, d, m, dmin: r(d * s * q + dmin * m),
        lambda r, q, s, d, m, dmin: d * s * q - dmin * m,
    ],
)
def test_a_decoder_may_do_no_worse(formula):
    pattern = "half/decode/ggml_q2_k/bfloat16"
    assert verdicts(pattern, ggml_decode=q2_k_decoder(formula)) == {"failed"}


def test_a_subnormal_d_counts_in_float16_too():
    def flushing(r, q, s, d, m, dmin):
        return at_each_step(r, q, s, np.where(np.abs(d) < 2.0**-14, 0, d), m, dmin)

    pattern = "half/decode/ggml_q2_k/float16"
    assert verdicts(pattern, ggml_decode=q2_k_decoder(flushing)) == {"failed"}


@pytest.mark.parametrize("real_dtype", HALVES)
@pytest.mark.parametrize(
    "formula",
    [
        lambda r, e, s, t: r(r(e * s) * r(t)),
        lambda r, e, s, t: r(e * r(s * t)),
        lambda r, e, s, t: r(e * r(s * r(t))),
        lambda r, e, s, t: r(e * (s * t)),
        lambda r, e, s, t: r(r(e * t) * s),
    ],
)
def test_nvfp4s_factors_may_come_in_any_order(formula, real_dtype):
    def block_decode(dtype, codes, scales, tensor_scale, real_dtype):
        factors = scales.view(E4M3).astype(np.float32).repeat(16, axis=1)[:, : codes.shape[1]]
        elements = codes.view(E2M1).astype(np.float32)
        return formula(rounding(real_dtype), elements, factors, tensor_scale)

    assert verdicts(f"half/decode/nvfp4/{real_dtype}", block_decode=block_decode) == {"passed"}


@pytest.mark.parametrize(
    ("formula", "real_dtype"),
    [
        (lambda r, *rest: r(at_each_step(np.float32, *rest)), "float16"),
        (at_each_step, "bfloat16"),
    ],
)
def test_the_finding_says_how_to_declare_real_dtype(formula, real_dtype):
    def ggml_decode(dtype, data, count):
        return q2_k_decoder(formula)(dtype, data, count, real_dtype)

    report = dtypeproof.check(SimpleNamespace(ggml_decode=ggml_decode), pattern="q2_k")
    [finding] = report.findings
    assert finding.title == f"It rounds its results to {real_dtype}"
    assert f'`real_dtype`, and raise NotImplementedError unless it is "{real_dtype}"' in finding.fix


def test_a_decoder_that_follows_that_advice_passes():
    def ggml_decode(dtype, data, count, real_dtype):
        if real_dtype != "bfloat16":
            raise NotImplementedError
        return q2_k_decoder(at_each_step)(dtype, data, count, real_dtype)

    report = dtypeproof.check(SimpleNamespace(ggml_decode=ggml_decode), pattern="q2_k")
    assert report.ok
    passed = [result.id for result in report.results if result.verdict == "passed"]
    assert "half/decode/ggml_q2_k/bfloat16/every-quant" in passed


def test_a_decoder_that_is_wrong_in_16_bits_gets_no_such_advice():
    def ggml_decode(dtype, data, count):
        decoder = q2_k_decoder(lambda r, *rest: truncated(at_each_step(np.float32, *rest)))
        return decoder(dtype, data, count)

    report = dtypeproof.check(SimpleNamespace(ggml_decode=ggml_decode), pattern="ggml/decode/*q2_k")
    assert report.findings
    assert not any("real_dtype" in finding.fix for finding in report.findings)


def nvfp4_kernel(greatest_scale=448, shrink=1, uses_given=True):
    """Its arithmetic is in `real_dtype`, but for the tensor's scale, which it must be given."""

    def block_encode(dtype, reals, real_dtype, tensor_scale):
        if not tensor_scale:
            raise NotImplementedError
        r = rounding(real_dtype)
        own = tensor_scale if uses_given else np.abs(reals).max() / 2688
        blocks = reals.reshape(len(reals), -1, 16)
        wanted = r(np.abs(blocks).max(axis=-1, keepdims=True) / 6) / own * shrink
        scales = np.minimum(wanted, greatest_scale).astype(E4M3)
        factors = scales.astype(np.float32) * own
        quotients = r(blocks * r(1 / np.where(factors == 0, np.inf, factors)))
        codes = np.nan_to_num(quotients).clip(-6, 6).astype(E2M1).view(np.uint8)
        return codes.reshape(reals.shape), scales[..., 0].view(np.uint8), float(own)

    return block_encode


def test_a_kernel_that_must_be_given_its_scale_passes():
    assert verdicts("given-scale/encode", block_encode=nvfp4_kernel()) == {"passed"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"greatest_scale": np.inf}, "comes back as nan"),
        ({"shrink": 0.5}, "the bound on the block's error"),
        ({"uses_given": False}, "and not the given"),
    ],
)
@pytest.mark.parametrize("real_dtype", TYPES)
def test_a_fault_under_a_given_scale_fails(fault, words, real_dtype):
    pattern = f"given-scale/encode/nvfp4/{real_dtype}/aligned"
    [outcome], _ = run(pattern, block_encode=nvfp4_kernel(**fault))
    assert outcome.result.verdict == "failed"
    assert words in outcome.result.example.note


@pytest.mark.parametrize(("real_dtype", "verdict"), [("bfloat16", "passed"), ("float32", "failed")])
def test_a_quotient_may_be_as_coarse_as_real_dtype_and_no_coarser(real_dtype, verdict):
    def block_encode(dtype, reals, real_dtype):
        tensor_scale = max(np.abs(reals).max() / 2688, np.float32(2.0**-110))
        return nvfp4_kernel()(dtype, reals, "bfloat16", tensor_scale)

    check = "half/encode/nvfp4/bfloat16" if real_dtype == "bfloat16" else "block/nearest/nvfp4"
    assert verdicts(f"{check}/usual", block_encode=block_encode) == {verdict}


def test_an_older_adapter_may_still_require_the_older_rules():
    def ggml_decode(dtype, data, count):
        return ref.ggml_decode(dtype, data, count)

    adapter = SimpleNamespace(ggml_decode=ggml_decode)
    assert dtypeproof.check(adapter, pattern="q5_1", require="ggml/decode*q5_1").ok


@pytest.mark.parametrize("real_dtype", HALVES)
def test_each_number_to_encode_and_each_answer_is_one_of_real_dtype(spec, real_dtype):
    profile = spec.profiles["standard"].asking_for(LATER)
    named = select_checks(spec, profile, f"/{real_dtype}")
    checks = [check for check in named if check.id.startswith(("half/", "given-scale/"))]
    assert {check.ops[0] for check in checks} == {"block_decode", "block_encode", "ggml_decode"}
    for check in checks:
        if check.shape or "nan-scale" in check.id or "special" in check.id:
            continue
        for step in map(profile.as_usual, check.steps()):
            reals = (step.call.args | check.expectation(step).result)["reals"]
            assert np.isfinite(reals).all(), check.id
            assert np.array_equal(rounding(real_dtype)(reals), reals), check.id
