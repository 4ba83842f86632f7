"""A sweep keeps the wrong answers that it saw, and trusts no report of other code."""

import json
from pathlib import Path

import pytest

import program
from in_process_cli import invoke

# The sixteen calls from 0x3FC00000 to 0x3FFFFFFF.
SWEEP = "--from", "float32", "--to", "bfloat16", "--shard", "256/1024"
ADAPTER = """
import os, signal, time
import numpy as np

assert not os.path.exists("cannot-load")

def cast(source, target, codes):
    out = ((codes + 0x7FFF + (codes >> 16 & 1)) >> 16).astype(np.uint16)
    out[codes == {wrong}] = 0
    if 0x3FC80000 in codes:
        {trouble}
    return out
"""
LAZY_ADAPTER = """
import os

def cast(source, target, codes):
    import mylib
    if codes[0] > 0x3FC00000 and os.path.exists("stop"):
        raise NotImplementedError
    return mylib.narrow(codes)
"""
RIGHT = "def narrow(c): return ((c + 0x7FFF + (c >> 16 & 1)) >> 16).astype('uint16')"
WRONG = "def narrow(c): return (c >> 16).astype('uint16')"
DECLINE = "raise NotImplementedError"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sweep(*words, jobs=1):
    done = invoke("sweep", *words, *SWEEP, "--jobs", jobs, "--json", "report.json")
    return done.exit_code, done.output, json.loads(Path("report.json").read_text())


def as_program(path):
    return "--command", program.command(path)


@pytest.mark.parametrize(
    "trouble",
    [
        DECLINE,
        "raise ValueError('no')",
        "os.abort()",
        "if not os.path.exists('lost'): os.mkdir('lost'); os.abort()",
    ],
)
def test_a_wrong_answer_counts_whatever_follows(write, trouble):
    adapter = write("a.py", ADAPTER.format(wrong=0x3FC40001, trouble=trouble))
    status, _, report = sweep(adapter)
    assert (status, report["mismatches"]) == (1, 1)


def test_a_programs_wrong_answer_counts_though_it_then_declines(write):
    adapter = write("a.py", ADAPTER.format(wrong=0x3FC40001, trouble=DECLINE))
    status, _, report = sweep(*as_program(adapter))
    assert (status, report["verdict"], report["mismatches"]) == (1, "failed", 1)


def test_a_slow_workers_wrong_answer_counts_though_another_declined_first(write):
    slow = "    time.sleep(0.5 * (codes[0] == 0x3FC00000))\n    return out"
    text = ADAPTER.format(wrong=0x3FC40001, trouble=DECLINE).replace("    return out", slow)
    status, _, report = sweep(write("a.py", text), jobs=2)
    assert (status, report["mismatches"]) == (1, 1)


def test_a_wrong_answer_counts_though_the_sweep_is_interrupted(write, cli):
    trouble = "time.sleep(0.5); os.kill(os.getppid(), signal.SIGTERM); time.sleep(60)"
    adapter = write("a.py", ADAPTER.format(wrong=0x3FC00001, trouble=trouble))
    run = cli("sweep", adapter, *SWEEP, "--jobs", 1)
    assert (run.status, "interrupted" in run.output, "1 wrong" in run.output) == (1, True, True)


def test_a_crash_counts_though_the_restart_fails(write):
    trouble = "os.mkdir('cannot-load'); os.abort()"
    status, output, report = sweep(write("a.py", ADAPTER.format(wrong=0, trouble=trouble)))
    assert (status, report["verdict"], "did not load" in output) == (1, "crashed", True)
    assert invoke("sweep", "--merge", "report.json").exit_code == 1


def test_a_library_that_declines_some_inputs_does_not_pass(write):
    status, _, report = sweep(write("a.py", ADAPTER.format(wrong=0, trouble=DECLINE)))
    assert (status, report["verdict"]) == (2, "incomplete")


def test_a_finished_report_is_swept_afresh(write):
    write("mylib.py", RIGHT)
    assert sweep(write("a.py", LAZY_ADAPTER), "--resume")[0] == 0
    write("mylib.py", WRONG)
    assert sweep(Path("a.py").absolute(), "--resume")[0] == 1


@pytest.mark.parametrize(("before", "after"), [(RIGHT, WRONG), (WRONG, RIGHT)])
def test_a_report_of_a_library_that_has_changed_is_not_resumed(write, before, after):
    adapter, stop = write("a.py", LAZY_ADAPTER), write("stop", "")
    write("mylib.py", before)
    _, _, partial = sweep(adapter)
    stop.unlink()
    write("mylib.py", after)
    status, output, report = sweep(adapter, "--resume")
    assert (status, "mylib has changed" in output) == (2, True)
    assert report["covered"] == partial["covered"] != []


def test_resuming_a_program_says_what_is_not_known(write):
    program, stop = as_program(write("a.py", LAZY_ADAPTER)), write("stop", "")
    write("mylib.py", RIGHT)
    sweep(*program)
    stop.unlink()
    status, output, _ = sweep(*program, "--resume")
    assert (status, "would go unnoticed" in output) == (0, True)


def test_shards_of_a_library_that_has_changed_are_not_merged(write):
    write("a.py", "import mylib\ndef cast(source, target, codes): return mylib.widen(codes)")
    for index in 1, 2:
        write("mylib.py", "def widen(c): return c.astype('uint32') << 16" + "\n" * index)
        words = f"sweep a.py --from bf16 --to f32 --shard {index}/2 --json {index}.json"
        assert invoke(*words.split()).exit_code == 0
    done = invoke("sweep", "--merge", "1.json", "2.json")
    assert (done.exit_code, "mylib has changed" in done.output) == (2, True)
