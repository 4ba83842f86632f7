"""`mutate --source`, on a small Python package and on shell scripts that stand for a build."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import tomli_w

from dtype_mutations.source import tree
from dtype_mutations.source.shell import KEPT_BYTES, Shell
from in_process_cli import invoke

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
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -v tests"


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
def mutate(write, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(mutants, *flags):
        before = state(project)
        listed = write("mutants.toml", "\ufeff" + tomli_w.dumps(mutants).replace("\n", "\r\n"))
        report = tmp_path / "report.json"
        report.unlink(missing_ok=True)
        done = invoke("mutate", "--source", project, "--mutants", listed, *flags, "--json", report)
        assert "dtypeproof itself failed" not in done.output
        assert state(project) == before
        results = json.loads(report.read_text())["mutants"] if report.exists() else []
        return done, {result["id"]: result["status"] for result in results}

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
    assert done.exit_code == 1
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
    assert (done.exit_code, "--baseline" in done.output) == (2, True)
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
    assert (statuses, done.exit_code) == ({"two": status}, int(status != "killed"))


@pytest.mark.parametrize("flags", [("--build", "false", "--test", "true"), ("--test", "false")])
def test_the_unpatched_copy_must_build_and_pass(mutate, flags):
    done, _ = mutate(TWO, *flags)
    assert (done.exit_code, "the unpatched copy does not" in done.output) == (2, True)


@pytest.mark.parametrize("file", ["../outside.txt", "link/outside.txt", "ABSOLUTE"])
def test_a_patch_cannot_reach_outside(mutate, write, project, file):
    outside = write("outside.txt", "1")
    (project / "link").symlink_to(outside.parent)
    done, _ = mutate(
        {"m": mutant("1", "2", file.replace("ABSOLUTE", str(outside)))}, "--test", "true"
    )
    assert (done.exit_code, outside.read_text()) == (2, "1")


def test_a_link_into_the_tree_leads_into_the_copy(mutate, project):
    (project / "alias").symlink_to(project / "value.txt")
    mutants = {"two": mutant("1", "2", file="alias")}
    assert mutate(mutants, "--test", "echo >> alias; grep 1 value.txt")[0].exit_code == 0


@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize(
    ("links", "written"),
    [
        ({"project/out": "scratch"}, "out/old"),
        ({"project/out": "scratch"}, "out/new"),
        ({"project/out": "scratch/old"}, "out"),
        ({"project/out": "scratch/new"}, "out"),
        ({"project/src/out": "hop", "hop": "scratch"}, "src/out/old"),
        ({"project/out": "scratch", "scratch/on": "further"}, "out/on/old"),
        ({"project/out": "scratch", "scratch/back": "project/src"}, "out/back/new"),
        ({"project/out": "scratch", "scratch/back": "project/value.txt"}, "out/back"),
        ({"project/out": "scratch", "scratch/again": "scratch"}, "out/again/again/old"),
        ({"project/up": "."}, "up/project/src/new"),
        ({"project/out": "scratch"}, "out/../beside"),
        ({"project/out": "configured"}, "out/new"),
        ({"project/loop": "project/loop", "project/out": "scratch"}, "out/old"),
    ],
)
def test_a_build_that_writes_through_a_link_stays_in_the_copy(
    mutate, write, tmp_path, links, written, is_absolute
):
    for file in "scratch/old", "further/old", "configured/CMakeCache.txt":
        write(file, "the user's")
    for name, target in links.items():
        link, target = tmp_path / name, tmp_path / target
        link.symlink_to(target if is_absolute else os.path.relpath(target, link.parent))
    folders = [tmp_path / name for name in ("scratch", "further", "configured")]
    before = list(map(state, folders))
    build = f"cat value.txt > made; cat made > {written}"
    done, _ = mutate(TWO, "--build", build, "--test", f"grep 1 {written}")
    assert done.exit_code == 0, done.output
    assert (list(map(state, folders)), (tmp_path / "beside").exists()) == (before, False)


def test_what_a_link_leads_to_can_be_read_and_two_ways_to_it_stay_one(mutate, write, project):
    for name in "one", "other":
        (project / name).symlink_to(write("vendor/header", "ours").parent)
    (project / "null").symlink_to(os.devnull)
    build = "grep ours one/header && cp value.txt one/built && test -c null"
    assert mutate(TWO, "--build", build, "--test", "grep 1 other/built")[0].exit_code == 0


def test_a_linked_folder_that_is_too_large_is_left_out_and_named(
    mutate, write, project, monkeypatch
):
    monkeypatch.setattr(tree, "MAX_BYTES", 2**20)
    (project / "data").symlink_to(write("data/large", "x" * 2**20).parent)
    assert mutate(TWO, "--test", "grep 1 value.txt")[0].exit_code == 0
    done, _ = mutate(TWO, "--test", "test -f data/large")
    assert (done.exit_code, "data (it is over the limit" in done.output) == (2, True)


def test_a_target_behind_a_link_is_the_copys(mutate, write, project):
    (project / "out").symlink_to(write("scratch/adapter.py", "").parent)
    flags = "--build", "cp adapter.py out", "--target", project / "out/adapter.py"
    mutants = {"floors": mutant("+ 7", "+ 0")}
    assert mutate(mutants, *flags, "--checks", "size/bool1/n3")[1] == {"floors": "killed"}


HARMLESS = {name: mutant("\n", f" {name}\n", file="value.txt") for name in "ab"}
READS = "grep '^1' value.txt"


def holding_a_lock(tmp_path):
    return f"mkdir {tmp_path}/lock && sleep 0.3 && rmdir {tmp_path}/lock"


def test_tests_that_share_a_lock_kill_nothing(mutate, tmp_path):
    _, statuses = mutate(HARMLESS, "--test", f"{holding_a_lock(tmp_path)} && {READS}", "--jobs", 2)
    assert statuses == {"a": "survived", "b": "survived"}


def test_builds_that_share_a_lock_are_tried_again_alone(mutate, tmp_path):
    mutants = {name: mutant("1", name, file="value.txt") for name in "23"}
    flags = "--build", holding_a_lock(tmp_path), "--test", READS, "--jobs", 2
    assert mutate(mutants, *flags)[1] == {"2": "killed", "3": "killed"}


def test_parallel_tests_that_share_a_lock_give_no_verdict(mutate, tmp_path):
    flags = "--test", f"{holding_a_lock(tmp_path)} && {READS}", "--jobs", 2, "--parallel-tests"
    done, _ = mutate(TWO | {"three": mutant("1", "3", file="value.txt")}, *flags)
    assert (done.exit_code, "each other's way" in done.output) == (2, True)


def test_tests_or_an_adapter_that_pass_only_once_give_no_verdict(mutate, write, tmp_path):
    done, _ = mutate(HARMLESS, "--test", f"mkdir {tmp_path}/once && {READS}")
    assert (done.exit_code, "no kill can be trusted" in done.output) == (2, True)
    write(
        "project/once.py",
        f"import os\ndef nbytes(dtype, count): os.mkdir('{tmp_path}/a'); return 1",
    )
    done, _ = mutate(HARMLESS, "--target", "once.py", "--checks", "size/bool1/n3")
    assert (done.exit_code, "no kill can be trusted" in done.output) == (2, True)


def test_a_test_command_that_also_builds(mutate):
    test = """
        grep -q '^[0-9]$' value.txt || { echo 'value.c:1:1: error: not a digit'; exit 2; }
        grep -q 1 value.txt || { echo 'FAIL test_one'; exit 1; }
        """
    mutants = {
        "typo": mutant("1", "l", file="value.txt"),
        "named-typo": mutant("1", "l", file="value.txt", killer="test_one"),
        "caught": mutant("1", "2", file="value.txt", killer="test_one"),
        "by-another": mutant("1", "2", file="value.txt", killer="test_two"),
    }
    statuses = mutate(mutants, "--test", test)[1]
    assert list(statuses.values()) == ["not-built", "not-built", "killed", "survived"]


@pytest.mark.parametrize(
    ("finding_it", "status"), [("append(", "killed"), ("insert(0, ", "not-built")]
)
def test_an_editable_install_of_a_namespace_package(mutate, write, project, finding_it, status):
    """A .pth file appends the original to the path, and some import hooks put it first."""
    write("project/lib/acme/quant/__init__.py", SIZES)
    script = f"""
        import sys
        sys.path.{finding_it}{str(project / "lib")!r})
        from acme.quant import nbytes
        assert nbytes(3) == 1
        """
    write("project/t.py", script)
    mutants = {"floors": mutant("+ 7", "+ 0", file="lib/acme/quant/__init__.py")}
    assert mutate(mutants, "--test", f"{sys.executable} t.py")[1] == {"floors": status}


def test_a_killer_that_pytest_only_mentions_or_that_dies(mutate, write):
    tests = """
        import pytest
        from masks.sizes import nbytes

        def test_eight():
            if nbytes(8) != 1:
                print("FAIL test_three")
                pytest.fail("a whole byte, unlike test_three")

        def test_three():
            assert nbytes(3) == 1
        """
    write("project/tests/test_sizes.py", tests)
    dies_at = "+ (__import__('os').abort() if count == {} else 7)".format
    mutants = {
        "mentioned": mutant("+ 7", "+ 8", killer="test_three"),
        "dies-in-it": mutant("+ 7", dies_at(3), killer="test_three"),
        "dies-before-it": mutant("+ 7", dies_at(8), killer="test_three"),
    }
    statuses = mutate(mutants, "--test", PYTEST.replace(" -v ", " "))[1]
    assert list(statuses.values()) == ["survived", "killed", "crashed"]


def test_only_the_ends_of_a_long_output_are_kept(tmp_path):
    command = f"echo first; yes {'y' * 999} | head -c {8 * KEPT_BYTES}; echo; echo last; exit 3"
    done = Shell().run(command, tmp_path, {}, 60)
    assert (done.status, done.lines[0], done.lines[-1]) == (3, "first", "last")
    assert sum(map(len, done.lines)) <= 3 * KEPT_BYTES


def test_a_process_that_is_left_behind_does_not_hold_up_the_run(tmp_path):
    done = Shell().run("sleep 60 & echo done", tmp_path, {}, 30)
    assert (done.status, done.lines, done.seconds < 30) == (0, ["done"], True)


def test_the_checks_can_be_narrowed_and_a_killer_is_run_all_the_same(mutate):
    mutants = {
        "inside": mutant("+ 7", "+ 8"),
        "outside": mutant("// 8", "// 8 + (count == 3)"),
        "named": mutant("+ 7", "+ 6", killer="size/bool1/n9"),
    }
    _, statuses = mutate(mutants, "--target", "adapter.py", "--checks", "size/bool1/n8")
    assert statuses == {"inside": "killed", "outside": "survived", "named": "killed"}
    done, _ = mutate(mutants, "--target", "adapter.py", "--checks", "size/bool7")
    assert (done.exit_code, "no check that matches --checks" in done.output) == (2, True)
    done, _ = mutate(mutants, "--test", "true", "--checks", "size/bool1")
    assert (done.exit_code, "go with --target" in done.output) == (2, True)


def test_each_job_knows_a_defined_dtype(mutate, write):
    keys = 'exponent_bits = 3\nmantissa_bits = 3\nbias = 4\nspecials = "none"'
    spec = write("acme.toml", f"version = 1\n[dtype.acme7]\n{keys}")
    adapter = """
        import numpy as np

        fields, mantissas = np.divmod(np.arange(64), 8)
        VALUES = np.ldexp(mantissas / 8 + (fields > 0), np.maximum(fields, 1) - 4)

        def cast(source, target, codes):
            if (source, target) != ("acme7", "float32"):
                raise NotImplementedError
            return np.float32(np.where(codes & 64, -1, 1) * VALUES[codes & 63])
        """
    write("project/acme.py", adapter)
    mutants = {
        "bias": mutant("- 4", "- 3", file="acme.py"),
        "sign": mutant("-1, 1", "1, 1", file="acme.py"),
        "harmless": mutant("/ 8", "* 0.125", file="acme.py"),
    }
    flags = "--target", "acme.py", "--spec", spec, "--checks", "float32/from-acme7", "--jobs", 2
    statuses = mutate(mutants, *flags, "--parallel-tests")[1]
    assert statuses == {"bias": "killed", "sign": "killed", "harmless": "survived"}


def test_a_source_with_crlf_and_stray_bytes_is_patched(mutate, project):
    (project / "old.c").write_bytes(b"caf\xe9\r\none\r\ntwo\r\n")
    mutants = {"m": mutant("one\ntwo", "three", file="old.c")}
    flags = "--test", "grep -a two old.c", "--html", "m.html", "--stryker", "s.json"
    assert mutate(mutants, *flags)[0].exit_code == 0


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
