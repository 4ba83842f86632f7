"""Deliberately bad adapters: each gets its own message and the right exit status."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SIZES = ("-k", "size/bool1/n")  # the cases n3, n8, n9 and n17
EXAMPLE = Path(__file__).parents[2] / "examples" / "floored_size.py"


def sizes_adapter(write, misdeed, when="count == 8"):
    return write(
        "adapter.py",
        f"""
        import os, signal, subprocess, sys, time

        def nbytes(dtype, count):
            if {when}:
                {misdeed}
            return (count + 7) // 8
        """,
    )


def is_running(pid):
    """A zombie has ended: in a container there may be nobody to reap it."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_example_fails_on_its_smallest_input(cli):
    assert len(EXAMPLE.read_text().splitlines()) < 15
    run = cli("check", EXAMPLE, "-k", "size/", report=True)
    assert run.status == 1
    assert "dtype=bool1, count=1\n  expected  1\n  got       0\n" in run.output
    assert run.verdicts()["size/bool1/n8"] == "passed"
    assert run.report["schema"] == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_library", "line 1: ModuleNotFoundError"),
        ("def nbytes(:", "SyntaxError"),
        ("from typing import cast", "offers no operation"),
        ("def nbytes(count): ...", "`nbytes` must take (dtype, count)"),
        ("raise SystemExit(3)", "exited with status 3"),
        ("PROFILE = 'onxx'\ndef nbytes(dtype, count): ...", "Did you mean 'onnx'?"),
        ("def nbytes(dtype, count): raise NotImplementedError", "nothing was checked"),
    ],
)
def test_an_adapter_that_gives_no_verdict(cli, write, source, message):
    run = cli("check", write("adapter.py", source), *SIZES)
    assert (run.status, message in run.output) == (2, True), run.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "missing.py: no such file"),
        (["nunpy"], "Did you mean 'numpy'?"),
        (["--profile", "ieee"], "unknown profile 'ieee'"),
        (["-k", "no-such-check"], "no check that matches -k 'no-such-check'"),
        (["--json", "nowhere/report.json"], "there is no folder nowhere"),
        (["--python", "no-such-python"], "could not be started"),
    ],
)
def test_bad_usage(cli, arguments, message):
    run = cli("check", *arguments)
    assert (run.status, message in run.output) == (2, True), run.output


def test_a_library_that_is_not_installed(cli, write, monkeypatch):
    hiding = write("site/sitecustomize.py", "import sys; sys.modules['gfloat'] = None")
    monkeypatch.setenv("PYTHONPATH", str(hiding.parent), prepend=os.pathsep)
    run = cli("check", "gfloat", *SIZES)
    assert (run.status, "pip install gfloat" in run.output) == (2, True), run.output


@pytest.mark.parametrize(
    ("misdeed", "verdict", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed", "killed by SIGSEGV"),
        ("print('goodbye'); sys.exit(0)", "crashed", "status 0; its last output was: goodbye"),
        ("os._exit(7)", "crashed", "exited with status 7"),
        ("time.sleep(600)", "crashed", "no answer in 2 s"),
        ("return 1.0", "failed", "expected an int, got float"),
        ("return None", "failed", "expected an int, got None"),
        ("raise KeyError('\\x1b[31m')", "failed", "raised KeyError"),
        ("raise ValueError('\\x1b[31m')", "failed", "a refusal: \\x1b[31m"),
    ],
)
def test_a_misdeed_costs_one_check(cli, write, misdeed, verdict, message):
    run = cli("check", sizes_adapter(write, misdeed), *SIZES, "--timeout", 2, report=True)
    assert list(run.verdicts().values()) == ["passed", verdict, "passed", "passed"]
    assert (run.status, message in run.output) == (1, True), run.output
    assert "\x1b" not in run.output


def test_chatter_is_noted_and_harms_nothing(cli, write):
    misdeed = """os.write(1, b'{"id": 0}\\n' * 20000 + b'hello\\n'); sys.stdin.read()"""
    run = cli("check", sizes_adapter(write, misdeed), *SIZES)
    assert (run.status, "it printed to stdout or stderr" in run.output) == (0, True), run.output


def test_a_warning_is_noted_by_its_message(cli, write):
    run = cli("check", sizes_adapter(write, "__import__('warnings').warn('too ' + 'hot')"), *SIZES)
    assert (run.status, "UserWarning: too hot" in run.output) == (0, True), run.output


def test_changing_an_argument_is_noted_and_cannot_change_the_right_answer(cli, write):
    source = """
        def cast(source, target, codes):
            codes[:] = 0
            return codes.astype("u4")
        """
    run = cli("check", write("adapter.py", source), "-k", "cast/from-bool/int32/from-bool")
    assert (run.status, "changed its argument `codes`" in run.output) == (1, True), run.output


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("codes.astype('u4')[:-1]", "wrong length: 0 elements for 1"),
        ("codes", "expected 4-byte items for int32, got uint8"),
        ("codes.tolist()", "got list"),
    ],
)
def test_a_cast_with_the_wrong_type_or_length(cli, write, result, message):
    adapter = write("adapter.py", f"def cast(source, target, codes): return {result}")
    run = cli("check", adapter, "-k", "cast/from-bool/int32/true")
    assert (run.status, message in run.output) == (1, True), run.output


def test_hanging_on_everything_ends_the_run(cli, write):
    adapter = sizes_adapter(write, "time.sleep(600)", when="True")
    run = cli("check", adapter, "-k", "size/", "--timeout", 1.5, report=True)
    assert (run.status, run.report["summary"]["crashed"]) == (1, 3)
    assert "`nbytes` hung 3 times in a row" in run.output
    assert len(run.report["not_run"]) > 100


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process(write, tmp_path, ending):
    misdeed = (
        "child = subprocess.Popen(['sleep', '600']); "
        "open('draft', 'w').write(f'{os.getpid()} {child.pid}'); os.rename('draft', 'pids'); "
        "time.sleep(600)"
    )
    command = [sys.executable, "-m", "dtypeproof", "check", sizes_adapter(write, misdeed), *SIZES]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores SIGINT, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until((tmp_path / "pids").exists)
        pids = (tmp_path / "pids").read_text().split()
        process.send_signal(ending)
        errors = process.communicate(timeout=60)[1]
    if ending != signal.SIGKILL:
        assert (process.returncode, errors) == (2, "error: interrupted, so there is no verdict\n")
    wait_until(lambda: not any(map(is_running, pids)))
