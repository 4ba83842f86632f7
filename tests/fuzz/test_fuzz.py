import tomllib
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtype_conformance.area import area_of
from dtype_conformance.expectation import right_answer
from dtype_conformance.fuzz.case import case_text
from dtype_conformance.fuzz.search import Disagreement, Fuzzer
from dtype_conformance.fuzz.trials import Probe
from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import grid_check
from dtype_conformance.session import Session
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_reference.ggml.encoding import ENCODERS
from dtype_spec.cases import _load_step
from dtype_spec.operations import AREA_OF
from in_process_cli import invoke

TWICE = """
import numpy as np
def cast(source, target, codes):
    if (source, target) != ("{source}", "{target}"):
        raise NotImplementedError
    with np.errstate(all="ignore"):
        return codes.view(source).astype("{via}").astype(target)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return invoke


@pytest.fixture
def find(run, write):
    """Fuzz until the pattern's one rule is broken, and see that the case shows the fault."""

    def calls(source, pattern, profile="standard"):
        adapter, options = write("adapter.py", source), ("--profile", profile)
        done = run("fuzz", adapter, "-k", pattern, "--seed", 1, "--seconds", 120, *options)
        assert done.exit_code == 1, done.output
        options += "--spec", write("found.toml", done.stdout), "-k", "fuzz/"
        assert run("check", adapter, *options).exit_code == 1
        (case,) = tomllib.loads(done.stdout)["case"].values()
        return case["calls"]

    return calls


@pytest.mark.parametrize(
    ("source", "via", "target"),
    [("float64", "float32", "float16"), ("int64", "float64", "float32")],
)
def test_rounding_twice_shrinks_to_one_code(find, source, via, target):
    adapter = TWICE.format(source=source, via=via, target=target)
    (call,) = find(adapter, f"nearest-even/{target}/from-{source}")
    assert len(call["codes"]) == 1


def test_an_offset_that_no_grid_has_is_found(find):
    (call,) = find(
        """
        import dtype_reference
        def unpack(dtype, data, count, offset=0):
            return dtype_reference.unpack(dtype, data, count, offset % 128)
        """,
        "unpack/uint3/offsets",
    )
    assert call["offset"] >= 128
    assert call["count"] <= 3


def test_a_shape_that_no_grid_has_is_found(find):
    (call,) = find(
        """
        import math
        def tensor_nbytes(dtype, shape):
            return math.prod(size % 256 for size in shape)
        """,
        "size/uint8/shapes",
    )
    assert call["shape"] == [256]


def test_a_scale_that_no_grid_has_is_found(find):
    (call,) = find(
        """
        import dtype_reference
        def quantize(dtype, reals, scale, zero_point):
            return dtype_reference.quantize(dtype, reals, min(scale, 1000.0), zero_point)
        """,
        "quant/nearest/int8",
    )
    assert (len(call["reals"]), call["scale"] > 0x447A0000) == (1, True)


def test_a_fault_that_needs_a_sequence_is_found(run, write, spec):
    adapter = write(
        "adapter.py",
        """
        from dtype_conformance.areas.storage import reference as storage
        filled = None
        def bool_fill(dtype, shape, data, values):
            global filled
            filled = bytes(storage.bool_fill(dtype, shape, data, values))
            return filled
        def bool_set(dtype, shape, data, index, value):
            global filled
            stale, filled = data == filled and len(data) > 3, None
            return data if stale else storage.bool_set(dtype, shape, data, index, value)
        """,
    )
    with Process(find_target(str(adapter))) as implementation:
        session = Session(implementation, spec)
        _, text = case_text(next(Fuzzer(session, "bool/").search(1, 120)), session)
    (case,) = tomllib.loads(text)["case"].values()
    assert [call["op"] for call in case["calls"]][-2:] == ["bool_fill", "bool_set"]
    found = write("found.toml", f"version = 1\n{text}")
    assert run("check", adapter, "--spec", found, "-k", "fuzz/").exit_code == 1
    assert run("check", "reference", "--spec", found, "-k", "fuzz/").exit_code == 0


def test_a_crash_is_shrunk_and_a_seed_repeats_the_search(run, write):
    source = """
        import os
        def nbytes(dtype, count):
            if count > 1:
                print("\\x1b[2J\\n[x]"); os._exit(3)
            return count
        """
    search = "fuzz", write("adapter.py", source), "-k", "size/uint8/counts", "--seed", 5
    done = run(*search)
    assert "# CRASHED size/dense" in done.stdout
    assert "count = 2," in done.stdout
    assert tomllib.loads(done.stdout).keys() == {"version", "case"}
    assert run(*search).stdout == done.stdout


def test_a_right_library_passes_and_leaves_no_file(cli, tmp_path):
    done = cli("fuzz", "numpy", "-k", "float32/from-int64", "--seconds", 3)
    assert (done.status, list(tmp_path.iterdir())) == (0, [])
    assert "# 0 disagreements on " in done.output


def test_nothing_checked_is_no_pass(run):
    done = run("fuzz", "numpy", "-k", "bfloat16/from-float64")
    assert (done.exit_code, "nothing was checked" in done.output) == (2, True)


NO_CONVENTIONS = SimpleNamespace(options=SimpleNamespace(complete=lambda call: None))
STRATEGIES = {
    family: strategy
    for op in AREA_OF
    for family, strategy in area_of(op).fuzzing().strategies.items()
}


@pytest.mark.parametrize("family", STRATEGIES, ids="/".join)
def test_each_drawn_call_has_an_answer_and_a_case_that_the_reference_passes(spec, family):
    assert family in area_of(family[0]).families
    ids = [id_ for id_, p in spec.grid_points.items() if (p.grid.op, p.grid.family) == family]
    topic = area_of(family[0]).fuzzing().topic
    ids = [id_ for id_ in ids if topic(spec.grid_points[id_]) is not None]
    if family[0] == "ggml_encode":  # the reference does not search for scales
        ids = [id_ for id_ in ids if spec.grid_points[id_].args["dtype"] in ENCODERS]
    profile = spec.profiles[spec.rules[spec.grid_points[ids[0]].grid.rule].profiles[0]]
    checks = filter(None, (grid_check(spec, profile, id_) for id_ in ids[:: len(ids) // 5 + 1]))
    probes = [Probe(check, spec.grid_points[check.id]) for check in checks]

    @settings(max_examples=8)
    @given(st.data())
    def holds(data):
        chosen = probes[data.draw(st.integers(0, len(probes) - 1))]
        made = STRATEGIES[family](data.draw, chosen.point)
        assert right_answer(made.call).status == "result" or made.refusal != "never"
        found = Disagreement([(chosen, made)], Outcome(chosen.check, None, []))
        (case,) = tomllib.loads(case_text(found, NO_CONVENTIONS)[1])["case"].values()
        loaded = _load_step(case["calls"][0], needs_no_value=bool(chosen.check.condition))
        loaded = profile.as_usual(loaded)
        assert not chosen.check.expectation(loaded).wrong(right_answer(loaded.call)).any()

    holds()
