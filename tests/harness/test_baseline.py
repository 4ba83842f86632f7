"""A baseline lets known failures through, and nothing else."""

from pathlib import Path

import pytest

from dtype_conformance.baseline import read_baseline
from dtype_spec.errors import NoVerdictError

SAMPLE = Path(__file__).parents[1] / "fixtures" / "formats" / "baseline-1.toml"


@pytest.fixture
def check(cli, write):
    """Check `size/bool1/n3`, n8, n9 and n17 of an adapter that departs at some counts."""
    write("known.toml", SAMPLE.read_text())

    def run(*flags, wrong=(3,), missing=()):
        source = f"""
            def nbytes(dtype, count):
                if count in {missing}:
                    raise NotImplementedError
                return 0 if count in {wrong} else (count + 7) // 8
            """
        adapter = write("adapter.py", source)
        return cli("check", adapter, "-k", "size/bool1/n", "--baseline", "known.toml", *flags)

    return run


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({}, 0, "As the baseline expects, with 1 known failure."),
        ({"wrong": (3, 9)}, 1, "new failure (1): size/bool1/n9"),
        ({"wrong": ()}, 1, "known failure that now passes (1): size/bool1/n3"),
        ({"missing": (8,)}, 1, "lost support (1): size/bool1/n8"),
    ],
)
def test_each_change_fails_the_run(check, change, status, message):
    run = check(**change)
    assert (run.status, message in run.output) == (status, True), run.output


def test_updating_keeps_reasons_and_what_was_not_run(check, tmp_path):
    assert check("--update-baseline", wrong=(3, 9)).status == 0
    baseline = read_baseline(tmp_path / "known.toml")
    assert baseline.known == {"size/bool1/n3": "Floors; mended in 2.1.", "size/bool1/n9": ""}
    assert baseline.passing == {"size/bool1/n8", "size/bool1/n17", "size/sym3/n10"}


def test_a_run_that_gave_up_writes_no_baseline(cli, write, tmp_path):
    adapter = write("adapter.py", "import time\ndef nbytes(dtype, count): time.sleep(600)")
    flags = "--timeout", 1.5, "--baseline", "known.toml", "--update-baseline"
    run = cli("check", adapter, "-k", "size/bool1/n", *flags)
    assert (run.status, "the baseline was not written" in run.output) == (2, True), run.output
    assert not (tmp_path / "known.toml").exists()


def test_a_baseline_may_name_its_profile_in_capitals(check, write):
    write("known.toml", SAMPLE.read_text().replace("standard", "STANDARD"))
    assert check().status == 0


def test_a_baseline_of_another_profile_is_refused_and_kept(check, tmp_path):
    run = check("--update-baseline", "--profile", "odt")
    assert (run.status, "is a baseline for profile standard" in run.output) == (2, True)
    assert (tmp_path / "known.toml").read_text() == SAMPLE.read_text()


def test_a_baseline_as_windows_saves_it(tmp_path):
    saved = tmp_path / "déjà vu.toml"
    saved.write_text(SAMPLE.read_text(), "utf-8-sig", newline="\r\n")
    assert read_baseline(saved) == read_baseline(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "version = 1"), ("version = 1\nprofile = 3", "profile"), ("[known", "line 1|end of")],
)
def test_a_broken_baseline_is_named(write, text, message):
    with pytest.raises(NoVerdictError, match=f"known.toml.*({message})"):
        read_baseline(write("known.toml", text))
