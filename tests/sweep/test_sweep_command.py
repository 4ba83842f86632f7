import json
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import numpy as np
import pytest

import program
from dtype_conformance.sweep.report import merge, read_report
from dtype_conformance.sweep.scan import CHUNK
from dtype_spec.errors import NoVerdictError
from in_process_cli import invoke

SAMPLE = Path(__file__).parents[1] / "fixtures" / "formats" / "sweep-1.json"
TO_BFLOAT16 = "--from", "float32", "--to", "bfloat16"
# 0x3FC00000 to 0x3FFFFFFF, which are 1.5 up to 2.
SHARD = "--shard", "256/1024"
ADAPTER = """
import ctypes, os, time
import numpy as np

def cast(source, target, codes):
    if (source, target) != ("float32", "bfloat16"):
        raise NotImplementedError("only float32 to bfloat16")
    out = ((codes + 0x7FFF + (codes >> 16 & 1)) >> 16).astype(np.uint16)
    {}
    return out
"""


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Run the command in this process: its status, its output and its report."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, report="report.json"):
        done = invoke("sweep", *arguments, "--json", report)
        saved = json.loads(Path(report).read_text()) if Path(report).exists() else None
        return done.exit_code, done.output, saved

    return run


@pytest.fixture
def adapter(write):
    return lambda line="": write("adapter.py", ADAPTER.format(line))


def test_a_wrong_input_at_each_end_of_a_shard_is_found(sweep, adapter):
    target = adapter("out[(codes == 0x3FC00000) | (codes == 0x3FFFFFFF)] = 0x1234")
    status, output, report = sweep(target, *TO_BFLOAT16, *SHARD, "--jobs", 2)
    assert (status, report["checked"], report["mismatches"]) == (1, 2**22, 2)
    assert [(r["first"], r["expected"], r["got"], r["rule"]) for r in report["ranges"]] == [
        (0x3FC00000, 0x3FC0, 0x1234, "cast/exact"),
        (0x3FFFFFFF, 0x4000, 0x1234, "cast/nearest-even"),
    ]
    assert "wrong inputs 0x3FC00000 (1.5)" in output
    assert [finding["fault"] for finding in report["findings"]] == [None]


def test_a_fault_of_position_is_named(sweep, adapter):
    _, _, report = sweep(adapter("out[100_000:100_001] = 0"), *TO_BFLOAT16, *SHARD, "--jobs", 1)
    assert report["mismatches"] == 2**22 // CHUNK  # one in each call
    assert "depends on the position" in report["ranges"][0]["diagnosis"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ctypes.string_at(0)", "was killed by SIGSEGV"),
        ("time.sleep(60)", "gave no answer"),
        ("raise KeyError('\\x1b[2J')", "raised KeyError"),
        ("raise ValueError('too odd')", "refused: too odd"),
        ("out = out[1:]", "wrong length"),
    ],
)
def test_a_call_without_answers_is_narrowed_to_its_input(sweep, adapter, line, words):
    target = adapter(f"if 0x3FC54321 in codes: {line}")
    timeout = 1 if "sleep" in line else 10
    status, output, report = sweep(target, *TO_BFLOAT16, *SHARD, "--jobs", 1, "--timeout", timeout)
    assert (status, report["verdict"]) == (1, "crashed")
    assert report["crash"]["first"] == report["crash"]["last"] == 0x3FC54321
    assert report["covered"] == [[0x3FC00000, 0x3FC54321]]
    assert words in output
    assert "\x1b" not in output


def test_a_crash_that_needs_a_long_call_is_reported_as_that_call(sweep, adapter):
    target = adapter("if codes.size > 1000: os.abort()")
    status, _, report = sweep(target, *TO_BFLOAT16, *SHARD, "--jobs", 1)
    assert (status, report["crash"]["first"], report["crash"]["last"]) == (
        1,
        0x3FC00000,
        0x3FC00000 + CHUNK - 1,
    )


def test_a_worker_that_is_lost_once_is_neither_an_accusation_nor_a_pass(sweep, adapter):
    target = adapter("if not os.path.exists('lost'): os.mkdir('lost'); os.kill(os.getpid(), 9)")
    status, output, report = sweep(target, *TO_BFLOAT16, *SHARD, "--jobs", 1)
    assert (status, report["verdict"]) == (2, "incomplete")
    assert "SIGKILL, and asked again it did not" in output


def test_another_python_needs_only_numpy(sweep, tmp_path):
    venv.create(tmp_path / "bare")
    (packages,) = (tmp_path / "bare").glob("lib/*/site-packages")
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    arguments = "--from", "float16", "--to", "float32", "--python", tmp_path / "bare/bin/python"
    status, _, report = sweep("numpy", *arguments)
    assert (status, report["checked"]) == (0, 2**16)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_resumes(sweep, adapter, tmp_path, how):
    slow = tmp_path / "slow"
    slow.touch()
    target = adapter("time.sleep(0.3 * os.path.exists('slow')); assert codes[0] >= 0x3FC00000")
    arguments = str(target), *TO_BFLOAT16, *SHARD, "--jobs", "1"
    command = [sys.executable, "-m", "dtypeproof", "sweep", *arguments, "--json", "report.json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background job ignores SIGINT, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (Path("report.json").exists() and read_report(Path("report.json")).checked):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(how)
        output = process.communicate()[0]
    partial = read_report(Path("report.json"))
    assert (partial.verdict, 0 < partial.checked < 2**22) == ("incomplete", True)
    if how == signal.SIGINT:
        assert process.returncode == 2
        assert f"{partial.checked:,} of 4,194,304 inputs: 0x3FC00000 to" in output
    slow.unlink()
    status, _, report = sweep(*arguments, "--resume")
    assert (status, report["checked"], report["covered"]) == (0, 2**22, [[0x3FC00000, 2**30]])


def test_a_report_is_not_resumed_after_an_edit_and_is_kept(sweep, adapter):
    _, _, before = sweep(adapter(), *TO_BFLOAT16, *SHARD, "--jobs", 1, "--resume")
    status, output, after = sweep(adapter("out += 1"), *TO_BFLOAT16, *SHARD, "--resume")
    assert (status, before["verdict"], after) == (2, "passed", before)
    assert "the digest of the target's file" in output


def test_a_program_is_swept_through_its_pipe(sweep, adapter):
    command = program.command(adapter())
    status, _, report = sweep("--command", command, *TO_BFLOAT16, *SHARD)
    assert (status, report["checked"]) == (0, 2**22)


def test_open_inputs_are_counted_apart(sweep):
    status, output, report = sweep("numpy", "--from", "float16", "--to", "int8")
    # The 256 integers of int8, and -0.
    assert (status, report["checked"], report["unspecified"]) == (0, 257, 2**16 - 257)
    assert "only these kinds of input: exact" in output


def test_a_sweep_that_judges_nothing_is_no_pass(sweep):
    status, _, report = sweep("numpy", "--from", "float32", "--to", "int8", "--shard", "4/8")
    assert (status, report["verdict"], report["unspecified"]) == (2, "unspecified", 2**29)


def test_a_permitted_convention_passes_and_an_option_can_be_asked_for(sweep, write):
    saturating = write(
        "saturating.py",
        """
        import dtype_reference
        def cast(source, target, codes):
            return dtype_reference.cast(source, target, codes, overflow="saturate")
        """,
    )
    cast = "--from", "bf16", "--to", "e4m3fn"
    status, output, _ = sweep(saturating, *cast)
    assert (status, "overflow: saturates" in output) == (0, True)
    status, output, _ = sweep(saturating, *cast, "--overflow", "nonsaturate")
    assert (status, "has no parameter `overflow`" in output) == (2, True)
    status, _, report = sweep("reference", *cast, "--overflow", "saturate")
    assert (status, report["checked"]) == (0, 2**16)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("numpy --from float32", "say which cast"),
        ("numpy --from float64 --to float32", "dtypeproof fuzz"),
        ("numpy --from float32 --to bfloat16 --jobs 1", "does not support this cast"),
        ("numpy --from float16 --to sym3", "no rule of profile standard"),
        ("numpy --from float16 --to float32 --shard 0/4", "I is from 1 to N"),
        ("numpy --from float16 --to float32 --rounding odd", "nearest-even"),
        ("a.json b.json --from float16 --to float32", "one TARGET"),
        ("--merge a.json --jobs 2", "no option but --json"),
        ("--merge a.json", "cannot read a.json"),
    ],
)
def test_no_verdict(sweep, arguments, words):
    status, output, _ = sweep(*arguments.split())
    assert (status, words in output) == (2, True), output


def test_shards_merge_into_what_one_sweep_finds(sweep, write):
    target = write(
        "adapter.py",
        """
        import numpy as np
        def cast(source, target, codes):
            return codes.astype(np.uint32) << 16 | (codes >= 0x5000) & (codes < 0x6000)
        """,
    )
    for index in 1, 2, 3:
        cast = "--from", "bfloat16", "--to", "float32"
        sweep(target, *cast, "--shard", f"{index}/3", report=f"{index}.json")
    status, _, report = sweep("--merge", "3.json", "1.json", "2.json")
    assert (status, report["checked"], report["mismatches"]) == (1, 2**16, 0x1000)
    assert [(r["first"], r["last"], r["got"]) for r in report["ranges"]] == [
        (0x5000, 0x5FFF, 0x50000001)
    ]
    status, output, report = sweep("--merge", "1.json", "3.json")
    assert (status, report["verdict"], "43,691 of 65,536 inputs" in output) == (1, "failed", True)
    for names, words in [
        (["3.json"], "no report covers the inputs 0x0 to 0xAAA9"),
        (["1.json", "2.json", "3.json", "2.json"], "2.json and 2.json overlap"),
        (["1.json", "2.json", SAMPLE], "different sweeps: the target"),
    ]:
        status, output, _ = sweep("--merge", *names)
        assert (status, words in output) == (2, True), output


def test_a_stored_report_opens_however_it_was_saved(tmp_path):
    path = tmp_path / "saved.json"
    path.write_text(SAMPLE.read_text().replace("\n", "\r\n"), "utf-8-sig")
    assert merge([path]) == read_report(SAMPLE)
    assert read_report(path).mismatches == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"schema": 2}, "its schema is 2"),
        ({"mismatches": 0}, "do not add up"),
        ({"covered": [[0, 5]]}, "do not add up"),
        ({"swept": None}, "not the report of a sweep"),
    ],
)
def test_a_damaged_report_is_refused(write, change, words):
    path = write("damaged.json", json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(NoVerdictError, match=words):
        merge([path])
