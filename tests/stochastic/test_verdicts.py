"""Sound rounders pass, and each fault is told as what it is."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import dtypeproof
from dtype_conformance.areas.stochastic.odds import surprise
from stochastic.rounders import SOUND, few_bits, rounder

PAIR = "stochastic/*/bfloat16/from-float32"
FULL = SOUND["16-bits"]


def check(adapter, pattern=PAIR, **options):
    return dtypeproof.check(adapter, pattern=pattern, **options)


@pytest.mark.parametrize(
    ("name", "measured"),
    [
        ("16-bits", "10 random bits or more, with no bias seen"),
        ("1-bits-A", "1 random bit in variant A, with a bias of -0.25 of a step in magnitude"),
        ("3-bits-B", "3 random bits in variant B, with a bias of +7.63e-06 of a step in magnitude"),
        ("8-bits-C", "8 random bits in variant C, with no bias"),
    ],
)
def test_a_sound_rounder_passes_and_has_its_bits_measured(name, measured):
    report = check(rounder(SOUND[name]))
    assert report.ok, report
    assert {result.verdict for result in report.results} == {"passed", "unsupported"}
    passed = [result.id for result in report.results if result.verdict == "passed"]
    assert {check.rpartition("/")[2] for check in passed} > {"aligned", "ragged", "layer", "again"}
    assert len(passed) == 28
    assert report.conventions == {"float32 to bfloat16 noise": measured}


def within_the_mantissa(codes, sums):
    return codes & 0xFF800000 | sums & 0x7FFFFF


def flushed(codes, sums):
    return np.where(sums & 0x7F800000, sums, sums & 0x80000000)


def centred(random, codes):
    return random.integers(-(2**15), 2**15, codes.size) * (codes & 0x7FFF0000 > 0)


def tiled(random, codes):
    return np.resize(random.integers(2**16, size=256), codes.size)


def by_rows(random, codes):
    return np.repeat(random.integers(2**16, size=codes.size // 32 + 1), 32)[: codes.size]


@pytest.mark.parametrize(
    ("noise", "finish", "fault", "severity"),
    [
        (FULL, within_the_mantissa, "stochastic/carry-lost", "wrong"),
        (FULL, flushed, "stochastic/subnormals-flushed", "wrong"),
        (centred, None, "stochastic/noise-centred", "wrong"),
        (
            lambda r, c: r.integers(2**15, size=c.size) * 3 // 2,
            None,
            "stochastic/too-rarely",
            "rounding",
        ),
        (lambda r, c: r.integers(2**12, 2**16, c.size), None, "stochastic/too-often", "rounding"),
        (
            lambda r, c: r.integers(2, size=c.size) * 0xFFFF,
            None,
            "stochastic/coin-toss",
            "rounding",
        ),
        (lambda r, c: r.integers(2**16), None, "stochastic/same-noise", "rounding"),
        (tiled, None, "stochastic/same-noise", "rounding"),
        (by_rows, None, "stochastic/same-noise", "rounding"),
    ],
)
def test_a_fault_is_one_named_finding(noise, finish, fault, severity):
    findings = check(rounder(noise, finish)).findings
    assert [(finding.fault, finding.severity) for finding in findings] == [(fault, severity)]


@pytest.mark.parametrize("constant", [0, 0x8000])
def test_rounding_that_is_not_random_fails(constant):
    [finding] = check(rounder(lambda random, codes: constant)).findings
    assert "noise is missing" in finding.title


def test_noise_that_is_one_too_large_moves_an_exact_value():
    report = check(
        rounder(lambda r, c: r.integers(2**16 + 1, size=c.size)), "stochastic/exact/bfloat16"
    )
    [finding] = report.findings
    assert "needs no rounding" in finding.title


@pytest.mark.parametrize(("bits", "passes"), [(9, False), (10, True)])
@pytest.mark.parametrize("variant", "AB")
def test_a_profile_can_demand_random_bits(write, bits, variant, passes):
    ten = 'text = "Ten."\nextends = "standard"\nconvention = [{ min_random_bits = 10 }]'
    options = {"profile": "ten", "spec": write("ten.toml", f"version = 1\n[profile.ten]\n{ten}")}
    report = check(rounder(few_bits(bits, variant)), f"{PAIR}/small-fractions", **options)
    assert report.ok == passes
    assert passes or "fewer random bits" in report.findings[0].title


@pytest.mark.parametrize(("extra", "passes"), [(0, True), (1, False)])
def test_given_bits_are_counted_exactly(extra, passes):
    def stochastic_cast_from_bits(source, target, codes, random, random_bits):
        # Which values round away is its own affair, so it counts them backward.
        noise = (2**random_bits - 1 - random) << (16 - random_bits)
        return ((codes + np.minimum(noise + extra, 0xFFFF)) >> 16).astype(np.uint16)

    adapter = SimpleNamespace(stochastic_cast_from_bits=stochastic_cast_from_bits)
    assert check(adapter, "counts/bfloat16/from-float32/16-bits").ok == passes


def test_one_fault_in_both_operations_is_one_finding():
    def stochastic_cast_from_bits(source, target, codes, random, random_bits):
        biased = rounder(lambda _, codes: (random << (16 - random_bits)) * 3 // 4)
        return biased.stochastic_cast(source, target, codes)

    adapter = rounder(lambda r, c: r.integers(2**16, size=c.size) * 3 // 4)
    adapter.stochastic_cast_from_bits = stochastic_cast_from_bits
    [finding] = check(adapter, [PAIR, "counts/bfloat16/from-float32/8-bits"]).findings
    assert finding.fault == "stochastic/too-rarely"
    assert "stochastic/counts/bfloat16/from-float32/8-bits" in finding.checks


def test_a_baseline_holds_while_the_answers_vary_but_not_for_another_fault(cli, write):
    source = """
        import numpy as np

        def stochastic_cast(source, target, codes):
            noise = np.random.default_rng().integers(NOISE)
            return ((codes + noise) >> 16).astype(np.uint16)
        """
    flags = "-k", "odds/bfloat16/from-float32/positive", "--baseline", "known.toml"
    biased = write("biased.py", source.replace("NOISE", "49152, size=codes.size"))
    cli("check", biased, *flags, "--update-baseline")
    assert cli("check", biased, *flags).status == 0
    assert cli("check", write("shared.py", source.replace("NOISE", "2**16")), *flags).status == 1


@pytest.mark.parametrize("probability", [1 / 64, 1 / 2])
def test_the_bound_holds_of_exact_binomial_tails(probability):
    draws, ones = 400, np.ones(1)
    chances = [
        math.comb(draws, k) * probability**k * (1 - probability) ** (draws - k)
        for k in range(draws + 1)
    ]
    for aways in range(draws + 1):
        tail = sum(chances[aways:] if aways >= probability * draws else chances[: aways + 1])
        bound = math.exp(-surprise(probability * ones, aways * ones, draws * ones)[0])
        assert tail <= bound * (1 + 1e-9) + 1e-300
