"""A baseline holds a random fault to its size and its direction."""

import re
from types import SimpleNamespace

import pytest

from dtype_conformance.judging.baseline import Baseline, Known, read_baseline
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess

POSITIVE = "stochastic/odds/bfloat16/from-float32/positive"
SOURCE = """
import numpy as np

random = np.random.default_rng(SEED)

def stochastic_cast(source, target, codes):
    f = (codes & 0xFFFF) / 2**16
    away = (random.random(codes.size) < ODDS) & (f > 0)
    return ((codes >> 16) + away).astype(np.uint16)
"""


def adapter(odds, seed):
    names = {}
    exec(SOURCE.replace("ODDS", odds).replace("SEED", str(seed)), names)
    return SimpleNamespace(stochastic_cast=names["stochastic_cast"])


def results(spec, odds, seed, baseline=None):
    session = Session(InProcess(adapter(odds, seed)), spec, "standard", baseline)
    checks = [check for check in session.checks(POSITIVE) if not check.id.endswith("/layer")]
    return [session.attempt(check).result for check in checks]


def pinned(spec, odds):
    known = {
        result.id: Known("", f"failed, 1 of 1 wrong, {result.fingerprint}", False, "")
        for result in results(spec, odds, 0)
        if result.is_failure
    }
    return Baseline("standard", known)


@pytest.mark.parametrize(
    ("odds", "is_accepted"),
    [("f + 0.05", True), ("f + 0.04", True), ("f + 0.1", False), ("f - 0.05", False)],
)
def test_a_known_bias_may_not_grow_or_turn_round(spec, odds, is_accepted):
    plain, _ = results(spec, odds, 1, pinned(spec, "f + 0.05"))
    assert plain.is_failure
    assert (plain.departure is None) == is_accepted


@pytest.mark.parametrize("bias", [0.006, 0.02, 0.03])
def test_a_bias_that_only_just_shows_stays_green(spec, bias):
    baseline = pinned(spec, f"f + {bias}")
    assert baseline.known
    for seed in range(1, 9):
        assert not any(one.departure for one in results(spec, f"f + {bias}", seed, baseline))


def test_the_file_keeps_the_size_and_an_older_one_is_asked_to_be_updated(cli, write, tmp_path):
    def check(odds, *flags):
        path = write("adapter.py", SOURCE.replace("ODDS", odds).replace("SEED", "None"))
        return cli("check", path, "-k", POSITIVE, "--baseline", "known.toml", *flags)

    file = tmp_path / "known.toml"
    check("f * 0.8", "--update-baseline")
    least, most = read_baseline(file).known[POSITIVE].estimate.sizes["worst bias toward zero"]
    assert least < 0.2 * 63 / 64 < most
    assert check("1 - f").status == 1

    # Release 0.2.0 wrote no estimate, and had no check in a shape.
    text = re.sub(r'; [^"]*"', '"', file.read_text()).replace("version = 3", "version = 2")
    file.write_text(re.sub(r'.*/(aligned|layer)" = .*\n', "", text))
    run = check("f * 0.8")
    assert (run.status, "update the baseline" in run.output) == (0, True), run.output
