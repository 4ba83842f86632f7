"""Modelled integer kernels. No right one is accused, and a wrong one is narrowed to its fault."""

import subprocess
import sys
from itertools import cycle, product
from types import SimpleNamespace

import numpy as np
import pytest

import dtypeproof
import program
from dtype_conformance.planning.checks import grid_check
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_spec.loader import load_spec


def dot(a, b):
    return np.einsum("mk,nk->mn", np.int32(a), np.int32(b))


def forward(a, b, a_zeros, b_zeros):
    return dot(a - a_zeros, b - b_zeros)


def backward(a, b, a_zeros, b_zeros):
    return forward(a[:, ::-1], b[:, ::-1], a_zeros, b_zeros)


def in_lanes(a, b, a_zeros, b_zeros):
    return sum(forward(a[:, lane::4], b[:, lane::4], a_zeros, b_zeros) for lane in range(4))


def split_in_float32(a, b, a_zeros, b_zeros):
    """256 products stay under 2^24."""
    x, y = np.float32(a - a_zeros), np.float32(b - b_zeros)
    runs = (slice(start, start + 256) for start in range(0, a.shape[1], 256))
    return sum(np.einsum("mk,nk->mn", x[:, run], y[:, run]).astype(np.int32) for run in runs)


def expanded(a, b, a_zeros, b_zeros, multiply=dot):
    """The zero points come off afterwards, in 32 bits that wrap."""
    of_rows = a.sum(axis=1, keepdims=True) - a.shape[1] * a_zeros
    return (multiply(a, b) - of_rows * b_zeros.T - a_zeros * b.sum(axis=1)).astype(np.int32)


def unsigned_by_signed(a, b, a_zeros, b_zeros, multiply=dot):
    """As x86 needs them."""
    up, down = 128 * (a.min() < 0), 128 * (b.max() > 127)
    return expanded(a + up, b - down, a_zeros + up, b_zeros - down, multiply)


SUMS = forward, backward, in_lanes, split_in_float32, expanded, unsigned_by_signed


def in_float32(sums, a_scale, b_scales, scale, zero_point):
    return np.rint(np.float32(sums) * (a_scale * b_scales / scale)) + zero_point


def by_the_reciprocal(sums, a_scale, b_scales, scale, zero_point):
    return np.rint(np.float32(sums) * a_scale * b_scales * (1 / scale) + np.float32(zero_point))


def in_float64(sums, a_scale, b_scales, scale, zero_point):
    return np.rint(np.float64(sums) * a_scale * b_scales / scale) + zero_point


def ties_away(sums, a_scale, b_scales, scale, zero_point):
    reals = sums * (np.float64(b_scales) * a_scale / scale)
    return np.sign(reals) * np.floor(np.abs(reals) + 0.5) + zero_point


def fixed_point(finish):
    def recipe(sums, a_scale, b_scales, scale, zero_point):
        fractions, exponents = np.frexp(np.float64(b_scales) * a_scale / scale)
        products = (np.int64(sums) << exponents.clip(min=0)) * np.int64(np.rint(fractions * 2**31))
        return finish(products, np.int64(-exponents).clip(min=0)) + zero_point

    return recipe


@fixed_point
def gemmlowp(products, right):
    nudged = products + np.where(products >= 0, 2**30, 1 - 2**30)
    high_word = np.sign(nudged) * (np.abs(nudged) >> 31)
    mask = (1 << right) - 1
    return (high_word >> right) + ((high_word & mask) > (mask >> 1) + (high_word < 0))


@fixed_point
def rounding_shifts(products, right):
    return ((products + 2**30 >> 31) + (1 << right >> 1)) >> right


@fixed_point
def single_rounding(products, right):
    return (products >> 30 + right) + 1 >> 1


RECIPES = [
    (in_float32, "float32"),
    (by_the_reciprocal, None),  # what it is called depends on how the reciprocal rounds
    (in_float64, "float64"),
    (ties_away, "float64-away"),
    (gemmlowp, "twice"),
    (rounding_shifts, "twice-up"),
    (single_rounding, "once"),
]


def kernel(sums, recipe=None):
    def integer_matmul(left, right, a, b, a_zero_points, b_zero_points):
        return sums(a, b, a_zero_points[:, None], b_zero_points[:, None])

    def requantized_matmul(left, right, a, b, a_zero_point, b_zero_points, *scaling):
        total = integer_matmul(left, right, a, b, np.array([a_zero_point]), b_zero_points)
        return recipe(total, *scaling).clip(np.iinfo(left).min, np.iinfo(left).max).astype(left)

    if recipe:
        return SimpleNamespace(requantized_matmul=requantized_matmul)
    return SimpleNamespace(integer_matmul=integer_matmul)


def results(spec, module, pattern, profile="standard"):
    """Of the short and the aligned checks, with the conventions that were found."""
    session = Session(InProcess(module), spec, profile)
    checks = [check for check in session.checks(pattern) if check.shape in ("", "aligned")]
    return [session.run(check).result for check in checks], session.options.found


@pytest.mark.parametrize("sums", SUMS)
def test_no_way_of_summing_is_accused(spec, sums):
    judged, _ = results(spec, kernel(sums), "integer_matmul")
    assert {result.verdict for result in judged} == {"passed"}


@pytest.mark.parametrize(("sums", "named"), list(zip(cycle(SUMS), RECIPES)))
def test_no_recipe_is_accused_and_each_is_named(spec, sums, named):
    recipe, name = named
    judged, found = results(spec, kernel(sums, recipe), "requantized_matmul")
    assert {result.verdict for result in judged} == {"passed"}
    assert not name or {words.split()[0] for words in found.values()} == {name}


def test_a_pinned_recipe_passes_and_each_other_fails(write):
    named = [(recipe, name) for recipe, name in RECIPES if name]
    profiles = "".join(
        f'[profile.{name}]\ntext = "Ours."\nextends = "standard"\n'
        f'convention = [{{ requantization = ["{name}"] }}]\n'
        for _, name in named
    )
    spec = load_spec([write("pinned.toml", f"version = 1\n{profiles}")])
    near_ties, dense = (
        grid_check(
            spec, spec.profiles["standard"], f"requantized-matmul/nearest/int8/by-int8/{end}"
        )
        for end in ("near-ties", "column-scales")
    )
    for (recipe, name), (_, pinned) in product(named, named):
        session = Session(InProcess(kernel(forward, recipe)), spec, pinned)
        assert session.run(near_ties).result.verdict == ("passed" if pinned == name else "failed")
        assert pinned != name or session.run(dense).result.verdict == "passed"


def test_onnx_asks_for_ties_to_even(spec):
    for recipe, verdict in (in_float32, "passed"), (in_float64, "passed"), (gemmlowp, "failed"):
        judged, _ = results(spec, kernel(forward, recipe), "onnx/requantized-matmul-tie", "onnx")
        assert {result.verdict for result in judged} == {verdict}


def test_saturation_fails_its_own_rule_alone(spec):
    def pmaddubsw(a, b):
        if np.sort(np.abs(b))[:, -2:].sum(axis=1).max() * a.max() < 2**15:
            return dot(a, b)
        pairs = (dot(a[:, k : k + 2], b[:, k : k + 2]) for k in range(0, a.shape[1], 2))
        return sum(pair.clip(-(2**15), 2**15 - 1) for pair in pairs)

    module = kernel(lambda *operands: unsigned_by_signed(*operands, pmaddubsw))
    judged, _ = results(spec, module, "integer-matmul/*/by-int8/")
    assert {r.rule for r in judged if r.is_failure} == {"integer-matmul/saturation"}


ONE_WRONG_WEIGHT = """
import numpy as np

def integer_matmul(left, right, a, b, a_zero_points, b_zero_points):
    if any(length % 128 for length in (*a.shape, len(b))):
        raise NotImplementedError
    weights = b - b_zero_points[:, None]
    weights[77, 93] = 0
    return (a - a_zero_points[:, None]) @ weights.T
"""


def test_a_fault_in_whole_tiles_is_narrowed_to_its_term(write, tmp_path):
    adapter = write("tiles.py", ONE_WRONG_WEIGHT)
    report = dtypeproof.check(str(adapter), pattern="uint8/by-uint8/per-column/aligned")
    [finding] = report.findings
    assert ", 77] is 0, but " in finding.example.note
    assert "(at k = 93)" in finding.example.note
    assert len(finding.reproduction) < 1000
    command = sys.executable, "-c", finding.reproduction
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "[0]\n"
    assert not finding.fault  # no listed fault gives these answers


WRONG_AT_ONE_DEPTH = """
def integer_matmul(left, right, a, b, a_zero_points, b_zero_points):
    sums = (a - a_zero_points[:, None]) @ (b - b_zero_points[:, None]).T
    return sums + (len(b) > 8 and a.shape[1] == 7)
"""


def test_fuzzing_finds_a_size_that_no_grid_has(cli, write):
    adapter = write("sizes.py", WRONG_AT_ONE_DEPTH)
    assert cli("check", adapter, "-k", "sums/int8/by-int8/every-code").status == 0
    run = cli("fuzz", adapter, "-k", "integer-matmul/sums", "--seed", "1", "--seconds", "300")
    assert run.status == 1
    assert 'op = "integer_matmul"' in run.output


def test_each_operation_works_over_the_protocol(cli, write):
    source = (
        "from dtype_reference import integer_matmul as f, requantized_matmul as g, rescale as h"
    )
    source += "\ninteger_matmul = lambda *given: f(*given)"
    source += "\nrequantized_matmul = lambda *given: g(*given)\nrescale = lambda *given: h(*given)"
    patterns = "-k", "uint8/by-int8/loud", "-k", "rescale/nearest/int16"
    run = cli(
        "check", "--command", program.command(write("own.py", source)), *patterns, report=True
    )
    passed = {result["op"] for result in run.report["results"] if result["verdict"] == "passed"}
    assert (run.status, len(passed)) == (0, 3)
