import re

import pytest

from manual import ROOT, shell

FLOORED = f"--dtypeproof='{ROOT}/examples/floored_size.py'"
SMALL = "--dtypeproof-profile small --dtypeproof-spec small.toml"


@pytest.fixture
def run(tmp_path, write):
    """pytest, with a profile that has few checks, as collecting thousands takes seconds."""
    write(
        "small.toml",
        """
        version = 1
        [profile.small]
        text = "Masks alone."
        extends = "standard"
        dtypes = ["bool1"]
        """,
    )
    return lambda arguments: shell(f"pytest -q {arguments}", tmp_path)


def test_each_check_is_a_test_beside_the_users_own(run, write):
    write("test_mine.py", "def test_mine(): pass")
    done = run(f"{FLOORED} {SMALL} -k 'size/bool1/n or new/bool1/n10 or test_mine'")
    assert done.returncode == 1
    assert "3 failed, 2 passed, 1 skipped" in done.stdout
    assert "FAILED dtypeproof::size/bool1/n3" in done.stdout
    assert re.search(r"rerun +dtypeproof check \S+ .* -k size/bool1/n3", done.stdout)


def test_a_baseline_holds_under_xdist(run, write):
    write(
        "known.toml",
        """
        version = 1
        profile = "small"
        known = [{ checks = ["size/bool1/n3", "size/bool1/n8", "size/bool1/n9"] }]
        passing = { "size/bool1/" = "never-was" }
        """,
    )
    done = run(f"{FLOORED} {SMALL} --dtypeproof-baseline known.toml -n 2 -k size/bool1/n")
    assert "2 failed, 2 xfailed" in done.stdout
    for problem in "new failure", "known failure that now passes", "no longer a check":
        assert problem in done.stdout


@pytest.mark.parametrize("workers", [0, 1])
def test_nothing_but_skips_is_no_verdict(run, workers):
    done = run(f"{FLOORED} {SMALL} -n {workers} -k new/bool1")
    assert done.returncode == 2
    assert "nothing was checked" in done.stdout


def test_a_target_that_does_not_load_is_one_clear_error(run):
    done = run("--dtypeproof=absent.py")
    assert done.returncode == 2
    assert "absent.py: no such file" in done.stdout
    assert "NoVerdictError" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--dtypeproof-baseline known.toml", 4, "--dtypeproof-baseline needs --dtypeproof TARGET"),
        ("--dtypeproof=", 2, "the target's name is empty"),
        (f"{FLOORED} {SMALL} --dtypeproof-require sise", 2, "Did you mean 'size'?"),
    ],
)
def test_a_slip_in_the_options_is_an_error(run, write, arguments, status, message):
    write("test_mine.py", "def test_mine(): pass")
    done = run(arguments)
    assert (done.returncode, message in done.stdout) == (status, True), done.stdout


def test_a_required_check_runs_and_fails_unless_it_is_judged(run):
    done = run(f"{FLOORED} {SMALL} -k bool1/n8 --dtypeproof-require new/bool1/n10")
    assert done.returncode == 1
    assert "FAILED dtypeproof::new/bool1/n10" in done.stdout
    assert "required, but not judged: unsupported" in done.stdout


def test_a_misspelt_operation_is_noted(run, write):
    write("a.py", "def nbytes(dtype, count): return 1\ndef unpak(dtype, data, count): ...")
    assert "Did you mean `unpack`?" in run(f"--dtypeproof=a.py {SMALL} -k size/bool1/n8").stdout


def test_other_runs_import_nothing_of_the_suite(run, write):
    write(
        "test_imports.py",
        """
        import sys
        def test_imports():
            ours = {name for name in sys.modules if name.startswith("dtype")}
            assert ours == {"dtypeproof", "dtypeproof.pytest_plugin"}
        """,
    )
    assert "1 passed" in run("").stdout


def test_a_second_target_is_checked_beside_the_first(run):
    done = run(f"{FLOORED} --dtypeproof=reference {SMALL} -k size/bool1/n3 -rA")
    assert "FAILED dtypeproof::size/bool1/n3" in done.stdout
    assert "PASSED dtypeproof-2::size/bool1/n3" in done.stdout
    done = run(f"{FLOORED} --dtypeproof=reference --dtypeproof-baseline known.toml")
    assert "is for one target" in done.stdout


def test_a_kernel_of_one_dtype_meets_a_layer(run, write):
    write(
        "narrow.py",
        """
        import numpy as np

        def unpack(dtype, data, count):
            if dtype != "uint8":
                raise NotImplementedError
            if len(data) < count:
                raise ValueError("too few bytes")
            return np.frombuffer(data, np.uint8)[np.arange(count) % 2**20]
        """,
    )
    done = run("--dtypeproof narrow.py -k missing-shapes")
    assert done.returncode == 1
    assert re.search(r"rerun +dtypeproof check narrow.py -k unpack/uint8/\S+/layer", done.stdout)
