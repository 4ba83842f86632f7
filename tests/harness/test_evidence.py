"""One wrong answer fails its check, whatever was declined, refused or lost around it."""

import itertools
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtype_reference as ref
from dtype_spec.calls import Answer
from in_process import run, run_answering

MISHAPS = [Answer(status, {}, "no") for status in ("unsupported", "refused", "error", "crashed")]
# One is made in many calls, one in pieces of one call, and the last may be refused.
CHECKS = "size/bool1/counts", "cast/nearest-even/bfloat16/from-float32", "size/bool1/huge-counts"


@given(
    check=st.sampled_from(CHECKS),
    wrong_at=st.integers(0, 6),
    # Mostly of one kind, as a mix nearly always has something that fails the check by itself.
    around=st.lists(st.sampled_from([None, *MISHAPS]), min_size=1, max_size=3),
)
def test_no_mix_of_mishaps_hides_a_wrong_answer(check, wrong_at, around):
    mishaps, turns, wrong = itertools.cycle(around), itertools.count(), []

    def answer(call, right):
        if next(turns) != wrong_at or not np.size(*right.result.values()):
            return next(mishaps) or right
        wrong.append(call)
        return Answer("result", {name: value ^ 1 for name, value in right.result.items()})

    [outcome] = run_answering(check, answer)
    if wrong:
        assert outcome.result.is_failure
        assert outcome.result.wrong > 0
    elif any(around) and outcome.result.verdict == "passed":
        assert {mishap.status for mishap in around if mishap} == {"refused"}


@pytest.mark.parametrize("exception", [NotImplementedError, ValueError, KeyError])
def test_trouble_on_a_short_array_hides_no_wrong_value(exception):
    def cast(source, target, codes):
        if len(codes) < 2:
            raise exception
        return (codes >> 16).astype(np.uint16)

    [outcome], _ = run("cast/nearest-even/bfloat16/from-float32", cast=cast)
    assert (outcome.result.verdict, outcome.result.wrong > 1000) == ("failed", True)
    assert outcome.result.example.got.startswith("0x")


def test_declining_the_short_inputs_does_not_end_a_grid():
    def nbytes(dtype, count):
        if count < 20:
            raise NotImplementedError
        return ref.nbytes(dtype, count) + (count == 77)

    [outcome], _ = run("size/bool1/counts", nbytes=nbytes)
    assert (outcome.result.verdict, outcome.result.wrong) == ("failed", 1)


@pytest.mark.parametrize("crash_at", [0, 100])
def test_a_crash_hides_no_wrong_answer_before_or_after_it(cli, write, crash_at):
    source = f"""
        import os
        def nbytes(dtype, count):
            return os.abort() if count == {crash_at} else (count + 7) // 8 + (count == 77)
        """
    done = cli("check", write("adapter.py", source), "-k", "size/bool1/counts", report=True)
    [result] = done.report["results"]
    assert (done.status, result["verdict"], result["wrong"]) == (1, "crashed", 1)
    assert "count=77" in done.output


def test_a_failed_restart_keeps_the_results_so_far(cli, write, tmp_path):
    source = """
        import os
        os.mkdir("once")
        def nbytes(dtype, count):
            return os.abort() if count == 8 else (count + 7) // 8
        """
    adapter = write("adapter.py", source)
    done = cli("check", adapter, "-k", "size/bool1/n", "--junit", "out.xml", report=True)
    assert (done.status, list(done.verdicts().values())) == (1, ["passed", "crashed"])
    assert done.report["not_run"] == ["size/bool1/n9", "size/bool1/n17"]
    assert "could not be restarted" in done.output
    assert (tmp_path / "out.xml").exists()


def test_fuzz_keeps_a_wrong_answer_that_it_met_before_its_search(cli, write):
    source = """
        import os
        def nbytes(dtype, count):
            if dtype != "bool1":
                raise NotImplementedError
            is_first = not os.path.exists("asked")
            os.makedirs("asked", exist_ok=True)
            return (count + 7) // 8 + is_first
        """
    done = cli("fuzz", write("adapter.py", source), "-k", "size/bool1/counts", "--seconds", 1)
    assert (done.status, "1 disagreement" in done.output) == (1, True), done.output


@pytest.mark.parametrize("key", ["error", "refused", "note", "result"])
def test_a_huge_text_is_cut(cli, write, key):
    source = f"""
        import json, sys
        for line in sys.stdin:
            calls = json.loads(line).get("calls")
            if calls is None:
                greeting = {{"protocol": 1, "operations": {{"print_tensor": []}}}}
                print(json.dumps(greeting | {{"library": "L" * 10**5}}), flush=True)
            for call in calls or ():
                reply = {{"id": call["id"], "result": "" if "{key}" == "note" else None}}
                print(json.dumps(reply | {{"{key}": "E" * 10**5}}), flush=True)
        """
    command = f"python {write('program.py', source)}"
    flags = "--profile", "strict", "-k", "print", "-v"
    done = cli("check", "--command", command, *flags, report=True)
    assert done.report["summary"]["failed"] > 0
    assert "E" * 900 in done.output
    assert not re.search("E{1001}|L{1001}", done.output + json.dumps(done.report))


def test_an_exception_on_an_empty_array_is_one_failure():
    def cast(source, target, codes):
        codes[0]
        return ref.cast(source, target, codes)

    outcomes, _ = run(["bfloat16/from-float32", "empty/float32-to-bfloat16"], cast=cast)
    failed = [outcome.result.id for outcome in outcomes if outcome.result.is_failure]
    assert failed == ["array/empty/float32-to-bfloat16"]
