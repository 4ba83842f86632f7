import contextlib
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from dtypeproof import commands
from in_process_cli import invoke

COMPARE = [sys.executable, "-m", "dtypeproof", "compare"]
SAMPLE = Path(__file__).parents[1] / "fixtures" / "formats" / "check-report-1.json"


def in_a_terminal(**variables):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if "COLOR" not in k} | {"TERM": "xterm"}
    output = b""
    with subprocess.Popen([*COMPARE, SAMPLE], stdout=theirs, env=environment | variables):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other side has closed
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.replace(b"\r\n", b"\n")


def test_colour_is_for_a_terminal_without_no_color():
    piped = subprocess.run([*COMPARE, SAMPLE], capture_output=True).stdout
    assert b"FAIL" in piped
    assert b"\x1b" not in piped
    assert b"\x1b[" in in_a_terminal()
    assert in_a_terminal(NO_COLOR="1") == piped


def test_a_closed_pipe_ends_quietly():
    command = f"{shlex.quote(sys.executable)} -m dtypeproof list | true"
    assert subprocess.run(command, shell=True, capture_output=True).stderr == b""


def test_help_names_every_command_and_imports_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "dtypeproof", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    listed = re.findall(r"(?m)^  (\w+) +[A-Z]", done.stdout.partition("Commands:")[2])
    assert set(listed) == {path.stem for path in Path(commands.__path__[0]).glob("[!_]*.py")}
    assert not re.findall(r"(?m)\| +(numpy|msgspec|jinja2|hypothesis)$", done.stderr)


def test_a_negative_number_is_a_value_and_no_option(cli):
    assert "0xBFC0 (-1.5)" in cli("explain", "bf16", "-1.5").output


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("nearset-even", "Did you mean 'nearest-even'"), ("odt/print", "These profiles do: odt")],
)
def test_a_pattern_that_selects_nothing_gets_a_hint(pattern, message):
    done = invoke("check", "-k", pattern)
    assert (done.exit_code, message in done.output) == (2, True), done.output


def test_check_starts_its_target_before_it_imports_numpy():
    program = "import sys, dtypeproof.commands.check; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("threads", [None, "3"])
def test_a_target_keeps_its_own_number_of_blas_threads(cli, write, monkeypatch, tmp_path, threads):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    if threads:
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", threads)
    source = """
        import os, pathlib
        def nbytes(dtype, count):
            raise NotImplementedError
        pathlib.Path("seen").write_text(str(os.environ.get("OPENBLAS_NUM_THREADS")))
        """
    cli("check", write("adapter.py", source), "-k", "nbytes")
    assert (tmp_path / "seen").read_text() == str(threads)
