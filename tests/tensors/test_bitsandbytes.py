"""What a decoder or an encoder of bitsandbytes' tensors is told."""

from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_reference.bitsandbytes import LEVELS

SOME_ENCODINGS = ["bnb_quantize*/block64/aligned", "bnb/*across-rows-block128", "bnb/*/zero-block"]


@pytest.fixture
def check(spec):
    """Without a diagnosis, which would take most of the time."""

    def report(pattern, **functions):
        return Session(InProcess(SimpleNamespace(**functions)), spec).report(pattern)

    return report


def as_bfloat16(numbers):
    return numbers.astype(ml_dtypes.bfloat16).astype(np.float32)


def amax(blocks, levels):
    return np.abs(blocks).max(axis=1)


def signed_peak(blocks, levels):
    return blocks[np.arange(len(blocks)), np.abs(blocks).argmax(axis=1)]


def nearest(blocks, scales, levels):
    return np.abs(blocks[..., None] - scales[:, None, None] * levels).argmin(axis=2)


def searched(blocks, levels):
    tried = np.outer(np.linspace(0.7, 1.3, 7, dtype=np.float32), amax(blocks, levels))
    errors = [
        ((levels[nearest(blocks, own, levels)] * own[:, None] - blocks) ** 2).sum(axis=1)
        for own in tried
    ]
    return tried[np.argmin(errors, axis=0), np.arange(len(blocks))]


def encoder(choose, stored=np.asarray):
    def bnb_quantize(quant_type, reals, block_size):
        levels = np.float32(LEVELS[quant_type])
        blocks = np.pad(reals.ravel(), (0, -reals.size % block_size)).reshape(-1, block_size)
        scales = np.float32(choose(blocks, levels))
        codes = nearest(blocks, scales, levels).astype(np.uint8).ravel()
        data = codes[::2] << 4 | codes[1::2]
        return data[: (reals.size + 1) // 2].tobytes(), stored(scales)

    return bnb_quantize


@pytest.mark.parametrize(
    "bnb_quantize",
    [
        encoder(signed_peak),
        encoder(searched),
        encoder(searched, stored=as_bfloat16),
        encoder(lambda blocks, levels: amax(blocks, levels) + 1e-12),
    ],
)
def test_an_encoder_with_scales_of_its_own_passes(check, bnb_quantize):
    report = check(SOME_ENCODINGS, bnb_quantize=bnb_quantize)
    assert (report.ok, report.summary["passed"]) == (True, 9)


@pytest.mark.parametrize(
    ("bnb_quantize", "rule"),
    [
        (encoder(lambda blocks, levels: 1.5 * amax(blocks, levels)), "bnb/error"),
        (encoder(lambda blocks, levels: amax(blocks[:, 1:], levels)), "bnb/error"),
        (encoder(lambda blocks, levels: 0 * amax(blocks, levels)), "bnb/error"),
        (encoder(amax, stored=lambda scales: scales * np.float32(1.03)), "bnb/nearest"),
        (encoder(amax, stored=lambda scales: np.where(scales, scales, np.nan)), "bnb/nearest"),
        (encoder(amax, stored=lambda scales: scales[1:]), "bnb/nearest"),
    ],
)
def test_an_encoder_that_loses_precision_fails(check, bnb_quantize, rule):
    report = check("bnb_quantize*/nf4/block64/aligned", bnb_quantize=bnb_quantize)
    assert rule in {result.rule for result in report.results if result.is_failure}


def decoder(work_in):
    """It does all its arithmetic in one type, or with None in the result's."""

    def bnb_dequantize_nested(
        quant_type, data, shape, absmax_codes, block_size, nested_table, nested_absmax, offset,
        real_dtype="float32",
    ):  # fmt: skip
        count, pairs = np.prod(shape), np.frombuffer(data, np.uint8)
        codes = np.stack([pairs >> 4, pairs & 15], axis=1).ravel()[:count]
        entries = nested_table[np.frombuffer(absmax_codes, np.uint8)].astype(work_in or "float32")
        scales = entries * nested_absmax.repeat(256)[: entries.size] + offset
        levels = np.float32(LEVELS[quant_type]).astype(work_in or real_dtype)
        products = levels[codes] * scales.astype(levels.dtype).repeat(block_size)[:count]
        return products.astype(real_dtype).astype(np.float32).reshape(shape)

    return bnb_dequantize_nested


@pytest.mark.parametrize("work_in", ["float64", "float32", None])
def test_a_decoder_may_round_once_or_at_each_step(check, work_in):
    report = check("bnb_dequantize_nested*block64*aligned", bnb_dequantize_nested=decoder(work_in))
    assert (report.ok, report.summary["passed"]) == (True, 6)


def test_a_decoder_in_float16_fails_on_a_small_example_that_names_the_block(check):
    pattern = "bnb/nested/nf4/block64/ragged"
    [finding] = check(pattern, bnb_dequantize_nested=decoder("float16")).findings
    assert "shape=[1, 64]" in finding.example.input
    assert "is in block 0" in finding.example.note
