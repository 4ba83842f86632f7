"""An output destroys nothing, and a failed write does not cost the verdict."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from dtypeproof.files import locked, write_text
from in_process_cli import invoke

ONE = "-k", "size/bool1/n3"
FULL = pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has /dev/full")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    write("right.py", "def nbytes(dtype, count): return (count + 7) // 8")
    write("wrong.py", "def nbytes(dtype, count): return 0")


def run(*words, **options):
    # Under a limit on file sizes, Python would leave cached bytecode that is cut short.
    command = [sys.executable, "-B", "-m", "dtypeproof", *words]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=120, **options)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check --json right.py", "looks like the target"),
        ("check --json torch", "looks like the target"),
        ("sweep --json numpy --from f16 --to f32", "looks like the target"),
        ("check right.py --json specs/../right.py", "the input right.py"),
        ("check right.py --junit soft", "the input right.py"),
        ("check right.py --html hard", "the input right.py"),
        ("check right.py --json wrong.py", "a source file"),
        ("check right.py --spec specs --json specs/mine.toml", "the input"),
        ("check right.py --baseline known --junit ./known", "the input known"),
        ("check right.py --baseline new --update-baseline --json new", "the output of --json"),
        ("check right.py --json new --junit specs/../new", "the output of --json"),
        ("check --command ./known --json known", "the input ./known"),
        ("check right.py --html saved.json", "a JSON file"),
        ("check right.py --json loop", "cannot write loop"),
        ("compare saved.json --markdown saved.json", "the input saved.json"),
        ("export --c shim.c", "a source file"),
        ("export --json new --schema new", "the output of --json"),
        ("mutate --json new --stryker new", "the output of --json"),
        ("sweep --merge saved.json --json saved.json", "the input saved.json"),
    ],
)
def test_an_output_that_would_destroy_something_is_refused(write, words, message):
    write("specs/mine.toml", 'version = 1\n[profile.mine]\nextends = "standard"\ntext = "Mine."')
    # It will do both as a baseline and as a program.
    write("known", '#!/usr/bin/env true\nversion = 2\nprofile = "standard"').chmod(0o755)
    write("saved.json", '{\n "schema": 1\n}')
    write("shim.c", "int mine;")
    Path("soft").symlink_to("right.py")
    Path("hard").hardlink_to("right.py")
    Path("loop").symlink_to("loop")
    before = contents()
    done = invoke(*words.split())
    assert (done.exit_code, message in done.output) == (2, True), done.output
    assert contents() == before


@pytest.mark.parametrize(
    "words",
    [
        "check right.py --json a --junit b --html c --baseline d.toml --update-baseline",
        "export --json a --schema b --c c.c",
        "compare right.py --markdown a --html b",
    ],
)
def test_a_rerun_replaces_its_own_outputs_and_keeps_their_mode(write, words):
    write("a", "a placeholder").chmod(0o640)
    for _ in range(2):
        assert invoke(*words.split(), *ONE).exit_code == 0
    assert Path("a").read_text() != "a placeholder"
    assert Path("a").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("mode", ["a", "w"])
def test_dev_stdout_is_added_to(mode):
    with Path("log").open(mode) as log:
        print("earlier", file=log, flush=True)
        assert run("check", "right.py", *ONE, "--junit", "/dev/stdout", stdout=log).returncode == 0
        print("later", file=log)
    text = Path("log").read_text()
    assert (
        text.index("earlier") < text.index("1 passed") < text.index("<?xml") < text.index("later")
    )


def test_a_closed_pipe_keeps_the_verdict_and_the_reports():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("check", "right.py", *ONE, "--json", "r.json", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, Path("r.json").exists()) == (0, "", True)


@FULL
def test_a_full_stdout_is_said_once():
    with Path("/dev/full").open("w") as full:
        done = run("check", "wrong.py", *ONE, "--json", "r.json", stdout=full)
    assert (done.returncode, Path("r.json").exists()) == (1, True)
    assert done.stderr == "error: cannot write to stdout: No space left on device\n"


@FULL
@pytest.mark.parametrize(("target", "status"), [("right.py", 2), ("wrong.py", 1)])
def test_a_lost_report_spares_the_others_and_is_no_success(target, status):
    done = invoke("check", target, *ONE, "--json", "/dev/full", "--junit", "r.xml")
    assert (done.exit_code, Path("r.xml").exists()) == (status, True)
    assert "cannot write /dev/full" in done.output


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_spelled_out():
    name = Path("right.py").rename(os.fsdecode(b"caf\xe9.py"))
    done = invoke("check", name, *ONE, "--json", "r.json", "--junit", "r.xml", "--html", "r.html")
    assert done.exit_code == 0
    assert json.loads(Path("r.json").read_text())["target"] == "caf\\udce9.py"


@pytest.mark.parametrize("words", ["init c", "export --schema old.json"])
def test_a_write_that_fails_leaves_everything_as_it_was(write, words):
    write("old.json", "old")
    before = contents()
    done = run(
        *words.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))
    )
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert contents() == before


def test_updates_under_the_lock_take_turns_and_leave_no_litter(write):
    path = write("shared/count", "")

    def add():
        with locked(path):
            text = path.read_text()
            time.sleep(0.02)
            write_text(path, text + "x")

    threads = [threading.Thread(target=add) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (path.read_text(), list(path.parent.iterdir())) == ("xxxx", [path])


def test_a_failing_column_is_not_hidden_by_an_idle_one(write):
    write("idle.py", "def nbytes(dtype, count): raise NotImplementedError")
    assert invoke("compare", "wrong.py", "idle.py", *ONE).exit_code == 1
    assert invoke("compare", "right.py", "idle.py", *ONE).exit_code == 2


@pytest.mark.parametrize("command", ["check", "sweep", "init", "list"])
def test_windows_is_refused_before_any_posix_import(command):
    program = (
        "import sys, signal, click; sys.modules['fcntl'] = None; del signal.SIGHUP; "
        "sys.platform = 'win32'; from dtypeproof.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, command], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "WSL" in done.stderr) == (2, 1, True)
