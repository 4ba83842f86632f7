"""`mutate --source`, on a small Python package and on shell scripts that stand for a build."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import tomli_w

SIZES = "def nbytes(count):\n    return (count + 7) // 8\n\ndef unused():\n    return 1\n"
TESTS = """
    from masks.sizes import nbytes

    def test_three():
        assert nbytes(3) == 1

    def test_three_more():
        assert nbytes(8) == 1
    """
ADAPTER = """
    from masks import sizes

    def nbytes(dtype, count):
        if dtype != "bool1":
            raise NotImplementedError
        return sizes.nbytes(count)
    """
PYTEST = f"{sys.executable} -m pytest -p no:xdist -p no:hypothesispytest -v tests"


def mutant(old, new, file="src/masks/sizes.py", **keys):
    return {"fault": "is <wrong>", "patch": [{"file": file, "old": old, "new": new}], **keys}


@pytest.fixture
def project(write, tmp_path):
    write("project/src/masks/__init__.py", "")
    write("project/src/masks/sizes.py", SIZES)
    write("project/tests/test_sizes.py", TESTS)
    write("project/adapter.py", ADAPTER)
    write("project/value.txt", "1\n")
    return tmp_path / "project"


def state(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.fixture
def mutate(cli, write, project):
    def run(mutants, *flags):
        before = state(project)
        listed = write("mutants.toml", "\ufeff" + tomli_w.dumps(mutants).replace("\n", "\r\n"))
        done = cli("mutate", "--source", project, "--mutants", listed, *flags, report=True)
        assert state(project) == before
        return done, {m["id"]: m["status"] for m in (done.report or {"mutants": []})["mutants"]}

    return run


def test_own_tests_kill_only_by_the_named_killer_and_never_in_an_installed_copy(
    mutate, write, monkeypatch, tmp_path
):
    write("installed/masks/__init__.py", "")
    monkeypatch.setenv("PYTHONPATH", str(write("installed/masks/sizes.py", SIZES).parents[1]), ":")
    mutants = {
        "floors": mutant("+ 7", "+ 0", killer="test_three"),
        "other-killer": mutant("+ 7", "+ 8", killer="test_three"),
        "untested": mutant("return 1", "return 2"),
        "no-match": mutant("+ 9", "+ 0"),
        "no-file": mutant("+ 7", "+ 0", file="gone.py"),
        "no-change": mutant("+ 7", "+ 7"),
        "syntax": mutant("+ 7", "+ ("),
    }
    done, statuses = mutate(mutants, "--test", PYTEST, "--html", "m.html", "--stryker", "s.json")
    assert done.status == 1
    assert list(statuses.values()) == [
        "killed",
        *["survived"] * 2,
        *["not-applied"] * 3,
        "not-built",
    ]
    assert "is &lt;wrong&gt;" in (tmp_path / "m.html").read_text()
    files = json.loads((tmp_path / "s.json").read_text())["files"].values()
    assert sum(m["status"] == "Killed" for file in files for m in file["mutants"]) == 1


def test_our_checks_kill_and_a_hang_or_a_failed_import_does_not(mutate):
    mutants = {
        "floors": mutant("+ 7", "+ 0", killer="size/bool1/n3"),
        "any-check": mutant("+ 7", "+ 8"),
        "other-killer": mutant("+ 7", "+ 8", killer="size/bool1/n3"),
        "no-such-killer": mutant("+ 7", "+ 0", killer="size/int4/counts"),
        "hangs": mutant("    return (", "    while True: pass\n    return ("),
        "import": mutant("def unused", "import gone\ndef unused"),
    }
    _, statuses = mutate(mutants, "--target", "adapter.py", "--profile", "arrow", "--timeout", 2)
    assert list(statuses.values()) == [*["killed"] * 2, *["survived"] * 2, "timeout", "not-built"]


def test_a_known_fault_needs_a_baseline_and_kills_nothing(mutate, cli, write, project):
    write("project/src/masks/sizes.py", SIZES.replace("// 8", "// 8 + (count == 9)"))
    finding_it = "import sys; sys.dont_write_bytecode = True; sys.path += [__file__[:-10] + 'src']"
    write(
        "project/adapter.py",
        ADAPTER.replace(
            "from masks",
            f"{finding_it}; from masks",
        ),
    )
    flags = "--profile", "arrow", "--baseline", "known.toml"
    mutants = {"floors": mutant("+ 7", "+ 0"), "untested": mutant("return 1", "return 2")}
    done, _ = mutate(mutants, "--target", "adapter.py", *flags[:2])
    assert (done.status, "--baseline" in done.output) == (2, True)
    cli("check", project / "adapter.py", *flags, "--update-baseline")
    assert mutate(mutants, "--target", "adapter.py", *flags)[1] == {
        "floors": "killed",
        "untested": "survived",
    }


TWO = {"two": mutant("1", "2", file="value.txt")}


@pytest.mark.parametrize(
    ("build", "test", "status"),
    [
        ("cp value.txt built", "grep 1 built", "killed"),
        ("grep 1 value.txt", "true", "not-built"),
        ("grep 1 value.txt || sleep 60", "true", "timeout"),
        ("true", "grep 1 value.txt || sleep 60", "timeout"),
        ("true", "grep '^[0-9]' value.txt", "survived"),
        ("true", "grep 1 stale", "not-built"),
        ("test stale -nt value.txt || cp value.txt stale", "grep 1 stale", "killed"),
    ],
)
def test_what_becomes_of_a_mutant_of_any_language(mutate, write, build, test, status):
    os.utime(write("project/stale", "1\n"), (time.time() + 9999,) * 2)
    done, statuses = mutate(TWO, "--build", build, "--test", test, "--timeout", 2)
    assert (statuses, done.status) == ({"two": status}, int(status != "killed"))


@pytest.mark.parametrize("flags", [("--build", "false", "--test", "true"), ("--test", "false")])
def test_the_unpatched_copy_must_build_and_pass(mutate, flags):
    done, _ = mutate(TWO, *flags)
    assert (done.status, "the unpatched copy does not" in done.output) == (2, True)


@pytest.mark.parametrize("file", ["../outside.txt", "link/outside.txt", "ABSOLUTE"])
def test_a_patch_cannot_reach_outside(mutate, write, project, file):
    outside = write("outside.txt", "1")
    (project / "link").symlink_to(outside.parent)
    done, _ = mutate(
        {"m": mutant("1", "2", file.replace("ABSOLUTE", str(outside)))}, "--test", "true"
    )
    assert (done.status, outside.read_text()) == (2, "1")


def test_a_link_into_the_tree_leads_into_the_copy(mutate, project):
    (project / "alias").symlink_to(project / "value.txt")
    mutants = {"two": mutant("1", "2", file="alias")}
    assert mutate(mutants, "--test", "echo >> alias; grep 1 value.txt")[0].status == 0


def test_a_source_with_crlf_and_stray_bytes_is_patched(mutate, project):
    (project / "old.c").write_bytes(b"caf\xe9\r\none\r\ntwo\r\n")
    mutants = {"m": mutant("one\ntwo", "three", file="old.c")}
    flags = "--test", "grep -a two old.c", "--html", "m.html", "--stryker", "s.json"
    assert mutate(mutants, *flags)[0].status == 0


def test_ctrl_c_ends_the_commands_and_leaves_no_copy(write, project, tmp_path):
    scratch, listed = tmp_path / "scratch", write("mutants.toml", tomli_w.dumps(TWO))
    scratch.mkdir()
    test = f"grep 1 value.txt || {{ echo $$ > {tmp_path}/pid; exec sleep 600; }}"
    command = [
        sys.executable,
        "-m",
        "dtypeproof",
        "mutate",
        "--source",
        project,
        "--mutants",
        listed,
    ]
    process = subprocess.Popen(
        [*command, "--test", test], env=os.environ | {"TMPDIR": str(scratch)}
    )
    while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGTERM)  # which is taken as Ctrl-C is
    assert process.wait(8) == 2
    assert list(scratch.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
