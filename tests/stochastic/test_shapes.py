"""Faults that only a second call, a long one or a hard input shows."""

from types import SimpleNamespace

import numpy as np
import pytest

import dtypeproof
from stochastic.rounders import SOUND, rounder

HALVES = "stochastic/independent/bfloat16/from-float32/halves"


def failed(adapter, pattern):
    report = dtypeproof.check(adapter, pattern=pattern)
    return {result.id for result in report.results if result.verdict == "failed"}


def seeded_in_each_call(_, codes):
    return np.random.default_rng(0).integers(2**16, size=codes.size)


def counter_that_moves_by_one():
    stream = np.random.default_rng(0).integers(2**16, size=2**21)
    starts = iter(range(1000))
    return lambda _, codes: np.resize(stream[next(starts) :], codes.size)


def two_lanes_of_eight_alike(random, codes):
    noise = random.integers(2**16, size=codes.size)
    noise[5::8] = noise[1::8][: noise[5::8].size]
    noise[6::8] = noise[2::8][: noise[6::8].size]
    return noise


def counter_of_16_bits(random, codes):
    return np.resize(random.integers(2**16, size=2**16), codes.size)


@pytest.mark.parametrize(
    ("noise", "shape"),
    [
        (seeded_in_each_call, "again"),
        (counter_that_moves_by_one(), "again"),
        (two_lanes_of_eight_alike, "aligned"),
        (counter_of_16_bits, "layer"),
    ],
)
def test_shared_noise_fails_in_the_shape_that_shows_it(noise, shape):
    checks = failed(rounder(noise), HALVES)
    assert f"{HALVES}/{shape}" in checks
    assert HALVES not in checks


def test_noise_that_is_the_same_in_each_call_is_named():
    [finding] = dtypeproof.check(rounder(seeded_in_each_call), pattern=HALVES).findings
    assert "from one call to the next" in finding.title


@pytest.mark.parametrize("name", SOUND)
def test_no_sound_rounder_is_said_to_share_its_noise(name):
    assert failed(rounder(SOUND[name]), HALVES) == set()


def from_bits(keeps_nan=True, noise_of=lambda random, size: random):
    def stochastic_cast_from_bits(source, target, codes, random, random_bits):
        noise = noise_of(random, 2**random_bits) << (16 - random_bits)
        results = (codes + noise) >> 16
        is_nan = np.isnan(codes.view(np.float32)) & keeps_nan
        return np.where(is_nan, 0x7FC0, results).astype(np.uint16)

    return SimpleNamespace(stochastic_cast_from_bits=stochastic_cast_from_bits)


def test_a_cast_with_given_bits_must_keep_a_nan_and_read_its_bits():
    pattern = "stochastic/*/bfloat16/from-float32/4-bits"
    assert failed(from_bits(), pattern) == set()
    assert failed(from_bits(keeps_nan=False), pattern) == {pattern.replace("*", "nan")}
    by_index = from_bits(noise_of=lambda random, size: np.arange(random.size) % size)
    assert failed(by_index, pattern) == {pattern.replace("*", "counts") + "/aligned"}
