"""A better answer never fails, a coarser one does, and one wrong block is never lost among many."""

import re
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import dtypeproof
from dtype_conformance.areas.blocks import weights
from dtype_conformance.areas.blocks.conditions import CONDITIONS
from dtype_conformance.areas.blocks.formats import block_size, code_count
from dtype_mutations import diagnosis
from dtype_reference.dtypes import struct_of
from dtype_reference.formats.ggml_structs import block_bytes
from dtype_reference.ggml.encoding import ENCODERS
from dtype_reference.ggml.fields import write_codes
from in_process import run

K_TYPES = [f"ggml_q{bits}_k" for bits in range(2, 7)]


def judged(dtype, **functions):
    """The failures of one dtype, and the ratio that the report gives."""
    outcomes, found = run(f"block/*/{dtype}/", **functions)
    results = [outcome.result for outcome in outcomes]
    assert any(result.inputs for result in results)
    ratio = float(found[f"{dtype} error"].split()[0])
    return [result for result in results if result.is_failure], ratio


def divided(numbers, divisors):
    return numbers / np.where(divisors == 0, np.inf, divisors)


def float16_codes(numbers):
    return numbers.astype(np.float16).view(np.uint16)


def as_bytes(struct, *codes):
    blocks = np.zeros((len(codes[0]), block_bytes(struct)), np.uint8)
    every = struct.quants, *struct.scales, *struct.added, *struct.subtracted
    for numbers, own in zip(every, codes, strict=True):
        write_codes(struct, numbers, blocks, own.reshape(len(blocks), -1).astype(int))
    return blocks.tobytes()


def four_over_six(measure):
    """As in TransformerEngine, a block takes its amax to 4 or to 6, whichever has less error."""

    def block_encode(dtype, reals):
        if reals.shape[1] % 16:
            raise NotImplementedError
        blocks = reals.reshape(len(reals), -1, 16).astype(float)
        amax = np.abs(blocks).max(axis=-1, keepdims=True)
        tensor_scale = float(np.float32(max(amax.max(), 2.0**-110) / (6 * 256)))
        tried = []
        for top in 6, 4:
            scales = (amax / top / tensor_scale).astype(ml_dtypes.float8_e4m3fn)
            factors = scales.astype(float) * tensor_scale
            codes = divided(blocks, factors).clip(-6, 6).astype(ml_dtypes.float4_e2m1fn)
            error = measure(codes.astype(float) * factors - blocks).sum(axis=-1, keepdims=True)
            tried.append((codes.view("u1"), scales.view("u1"), error))
        (codes, scales, error), (other_codes, other_scales, other_error) = tried
        codes = np.where(other_error < error, other_codes, codes)
        scales = np.where(other_error < error, other_scales, scales)
        return codes.reshape(reals.shape), scales[..., 0], tensor_scale

    return block_encode


@pytest.mark.parametrize("measure", [np.abs, np.square])
def test_four_over_six_passes(measure):
    failed, ratio = judged("nvfp4", block_encode=four_over_six(measure))
    assert failed == []
    assert ratio < 1


def fitted_q4_0(dtype, reals):
    """It chooses the quants, and then fits the scale, with weights that depend on the whole row."""
    importance = np.sqrt(np.mean(reals.astype(float) ** 2, axis=1, keepdims=True) + reals**2)
    blocks, importance = reals.reshape(-1, 32).astype(float), importance.reshape(-1, 32)
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=1, keepdims=True), axis=1)
    divisors = np.linspace(-7.1, -8.9, 19).reshape(-1, 1, 1)
    quants = np.rint(divided(blocks, peaks) * divisors).clip(-8, 7)
    scales = divided((importance * quants * blocks).sum(-1), (importance * quants**2).sum(-1))
    best = (importance * (quants * scales[..., None] - blocks) ** 2).sum(-1).argmin(axis=0)
    chosen = best, np.arange(len(blocks))
    return as_bytes(struct_of(dtype), quants[chosen] + 8, float16_codes(scales[chosen]))


def test_a_scale_that_is_fitted_after_the_quants_passes():
    failed, ratio = judged("ggml_q4_0", ggml_encode=fitted_q4_0)
    assert failed == []
    assert ratio < 1


def int4_encoder(choose, rounded=np.rint):
    def block_encode(dtype, reals):
        if reals.shape[1] % 32:
            raise NotImplementedError
        blocks = reals.reshape(len(reals), -1, 32)
        peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
        scales = choose(peaks)
        codes = rounded(divided(blocks, scales)).clip(-8, 7).astype(np.int8) & 15
        return codes.reshape(reals.shape), scales[..., 0].view(np.uint32), 1.0

    return SimpleNamespace(block_encode=block_encode)


@pytest.mark.parametrize(
    "choose",
    [lambda peaks: peaks / -8, lambda peaks: abs(peaks) / 7.5, lambda peaks: abs(peaks) / 7],
)
def test_an_integer_may_use_its_least_code_but_not_truncate(write, monkeypatch, choose):
    keys = "element = 'int4', size = 32, scale = 'float32'"
    spec = write("q.toml", f"version = 1\ndtype.q4x32 = {{ {keys} }}")
    monkeypatch.setattr(diagnosis, "diagnose", lambda session, outcomes: [])  # it is slow
    assert dtypeproof.check(int4_encoder(choose), None, "q4x32", spec=spec).ok
    for rule in "nearest", "precision":
        truncating = int4_encoder(choose, np.trunc)
        assert not dtypeproof.check(truncating, None, f"{rule}/q4x32", spec=spec).ok


def in_two_levels(wanted, integers):
    """The float16 of each block, the code of each group's integer, and their products."""
    largest = code_count(integers) // (2 if integers.zero or integers.dtype == "int8" else 1) - 1
    units = (wanted.max(axis=1, keepdims=True) / largest).astype(np.float16).astype(float)
    counts = np.rint(divided(wanted, units)).clip(0, largest)
    return float16_codes(units), counts + integers.zero, units * counts


def k_encoder(coarser=1, has_one_scale=False):
    """The plainest: its scales are never negative, and it does not search."""

    def ggml_encode(dtype, reals):
        struct = struct_of(dtype)
        zero, top = struct.quants.zero, code_count(struct.quants) - 1
        groups = reals.reshape(reals.size // 256, struct.scales[1].length, -1).astype(float)
        least, minimums, offsets = 0, [], 0
        if struct.subtracted:
            least = np.minimum(groups.min(axis=-1, keepdims=True), 0)
            *minimums, offsets = in_two_levels(-least, struct.subtracted[1])
        spans = np.abs(groups - least).max(axis=-1, keepdims=True)
        if has_one_scale:
            spans[:] = spans.max(axis=1, keepdims=True)
        *scales, steps = in_two_levels(spans / (top - zero) * coarser, struct.scales[1])
        quants = (np.rint(divided(groups + offsets, steps)) + zero).clip(0, top)
        return as_bytes(struct, quants, *scales, *minimums)

    return ggml_encode


@pytest.mark.parametrize("dtype", K_TYPES)
def test_a_plain_k_encoder_passes_but_not_if_it_loses_a_bit(dtype):
    failed, ratio = judged(dtype, ggml_encode=k_encoder())
    assert failed == []
    assert 0.99 < ratio < (1.32 if dtype == "ggml_q3_k" else 1.05)
    [coarse], _ = run(f"block/precision/{dtype}/", ggml_encode=k_encoder(coarser=2))
    assert coarse.result.verdict == "failed"


def test_the_ratio_is_reported_on_a_failure_too():
    failed, ratio = judged("ggml_q6_k", ggml_encode=k_encoder(has_one_scale=True))
    [result] = failed
    assert result.rule == "block/precision"
    assert re.search(r"is (\S+) times the plain", result.example.note)[1] == f"{ratio:.2f}"
    assert ratio > 1.5


@pytest.mark.parametrize("dtype", [*ENCODERS, "mxfp4", "mxfp8_e5m2", "mxint8", "nvfp4", "nf4"])
def test_the_reference_measures_as_the_plain_recipe(dtype):
    found = dtypeproof.check("reference", None, f"block/precision/{dtype}/realistic").conventions
    assert re.fullmatch(r"1\.0[01] times the plain recipe's", found[f"{dtype} error"])


@pytest.mark.parametrize("fault", ["lost", "repeated"])
@pytest.mark.parametrize(
    ("dtype", "encode"),
    [("nvfp4", four_over_six(np.abs)), ("ggml_q4_0", fitted_q4_0), ("ggml_q2_k", k_encoder())],
)
def test_one_wrong_block_fails_a_good_encoder(dtype, encode, fault):
    reals, size = weights.realistic(dtype), block_size(dtype)
    seen = reals.copy()
    seen[100, -size:] = 0 if fault == "lost" else reals[0, :size]
    answer = encode(dtype, seen)
    if isinstance(answer, bytes):
        op, got = "ggml_encode", {"data": answer}
    else:
        op, got = (
            "block_encode",
            dict(zip(("codes", "scales", "tensor_scale"), answer, strict=True)),
        )
    breach = CONDITIONS[op, "error"]({"dtype": dtype, "reals": reals}, got)
    assert np.array_equal(breach.wrong, seen != reals)


FLUSHING = "subnormals=false, specials='none', exponent_bits={}, mantissa_bits={}, bias={}"


@pytest.mark.parametrize("scale", ["float16", "float8_e8m0fnu", "flushing"])
@pytest.mark.parametrize("element", [(4, 2, 7), (2, 1, 1), (2, 5, 1), (3, 0, 3)])
def test_the_reference_passes_where_a_part_has_no_subnormals(write, element, scale):
    lines = [
        "version = 1",
        f"dtype.element = {{ {FLUSHING.format(*element)} }}",
        f"dtype.flushing = {{ {FLUSHING.format(3, 3, 3)} }}",
        f"dtype.both = {{ element = 'element', size = 16, scale = '{scale}' }}",
    ]
    spec = write("flushing.toml", "\n".join(lines))
    report = dtypeproof.check("reference", None, "block/*/both/", spec=spec)
    assert [(r.id, r.example.note) for r in report.results if r.is_failure] == []
    assert report.summary["passed"] > 10
