"""A baseline lets known failures through, and nothing else."""

import re
from pathlib import Path

import numpy as np
import pytest

import in_process
from dtype_conformance.judging.baseline import read_baseline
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
    reasons = {check: known.reason for check, known in baseline.known.items()}
    assert reasons == {"size/bool1/n3": "Floors; mended in 2.1.", "size/bool1/n9": ""}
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
    [("", "version = 3"), ("version = 1\nprofile = 3", "profile"), ("[known", "line 1|end of")],
)
def test_a_broken_baseline_is_named(write, text, message):
    with pytest.raises(NoVerdictError, match=f"known.toml.*({message})"):
        read_baseline(write("known.toml", text))


RIGHT = "(count + 7) // 8"
PINNED = f"{RIGHT} + (count == 77)"


@pytest.fixture
def pinned(cli, write):
    """Check an adapter against a baseline that was written when it was wrong at 77 alone."""

    def run(expression, *flags):
        source = f"import os\ndef nbytes(dtype, count): return {expression}"
        arguments = "-k", "size/bool1/counts", "--baseline", "known.toml", *flags
        return cli("check", write("adapter.py", source), *arguments)

    assert run(PINNED, "--update-baseline").status == 0
    return run


def edit(path, old, new):
    assert re.search(old, path.read_text())
    path.write_text(re.sub(old, new, path.read_text()))


@pytest.mark.parametrize(
    "expression",
    [
        f"{RIGHT} + (count == 78)",
        f"{RIGHT} + (count in (77, 78))",
        f"{RIGHT} + 2 * (count == 77)",
        f"os.abort() if count == 77 else {RIGHT}",
        f"1 // 0 if count == 77 else {RIGHT}",
        f"(_ for _ in ()).throw(NotImplementedError) if count == 5 else {PINNED}",
    ],
)
def test_a_known_check_that_fails_in_another_way_is_red(pinned, expression):
    run = pinned(expression)
    assert (run.status, "now fails differently (1)" in run.output) == (1, True), run.output
    assert "rerun" in run.output


def test_the_same_failure_is_green(pinned):
    assert pinned(PINNED).status == 0


def test_answers_that_vary_can_be_accepted_but_not_a_crash(pinned, tmp_path):
    edit(tmp_path / "known.toml", "varies = false", "varies = true")
    assert pinned(RIGHT, "--update-baseline").status == 0
    assert pinned(f"{RIGHT} + os.getpid()").status == 0
    assert pinned(f"os.abort() if count == 77 else {RIGHT}").status == 1


def test_a_check_whose_inputs_a_release_changed_is_noted_and_not_red(pinned, tmp_path):
    edit(tmp_path / "known.toml", r"\w{8}-\w{8}", "00000000-00000000")
    run = pinned(PINNED)
    assert (run.status, "these checks have changed" in run.output) == (0, True), run.output
    assert pinned(f"os.abort() if count == 77 else {RIGHT}").status == 1


def test_a_dropped_or_opened_check_is_never_red(cli, write):
    write(
        "own.toml",
        """
        version = 1
        [profile.own]
        text = "Packing is left open."
        extends = "standard"
        dtypes = ["bool1"]
        opens = ["pack/*"]
        """,
    )
    write(
        "known.toml",
        """
        version = 1
        profile = "own"
        known = [{ checks = ["pack/bool1/lengths", "gone/known"] }]
        passing = { "size/bool1/" = "n8", "pack/bool1/" = "empty", "gone/" = "passing" }
        """,
    )
    adapter = write("adapter.py", f"def nbytes(dtype, count): return {RIGHT}")
    run = cli(
        "check", adapter, "--spec", "own.toml", "--profile", "own", "--baseline", "known.toml"
    )
    assert (run.status, "no longer a check: gone/known" in run.output) == (0, True), run.output


def test_the_bits_of_a_wrong_nan_do_not_count():
    def fingerprint(nan):
        def cast(source, target, codes):
            return np.full(codes.size, nan, np.uint16)

        [outcome], _ = in_process.run("cast/nearest-even/bfloat16/ties", cast=cast)
        return outcome.result.fingerprint

    assert fingerprint(0x7FC0) == fingerprint(0xFFFF) != fingerprint(0x7F80)


def test_an_update_keeps_what_another_wrote_while_it_ran(cli, write, tmp_path):
    source = f"""
        import shutil
        shutil.copy({str(SAMPLE)!r}, "known.toml")
        def nbytes(dtype, count): return {RIGHT}
        """
    flags = "-k", "size/bool1/counts", "--baseline", "known.toml", "--update-baseline"
    assert cli("check", write("adapter.py", source), *flags).status == 0
    assert read_baseline(tmp_path / "known.toml").passing > {"size/bool1/counts", "size/sym3/n10"}


def test_a_known_failure_stands_for_its_shapes_until_one_is_listed_as_passing(cli, write, tmp_path):
    def check(longest_wrong, *flags):
        source = f"""
            import numpy as np

            def pack(dtype, values):
                order = "big" if len(values) <= {longest_wrong} else "little"
                return np.packbits(values.astype(bool), bitorder=order).tobytes()
            """
        adapter = write("adapter.py", source)
        return cli("check", adapter, "-k", "pack/bool1/lengths", "--baseline", "known.toml", *flags)

    check(2000, "--update-baseline")
    assert "new failure" in check(2**14).output
    file = tmp_path / "known.toml"
    file.write_text(file.read_text().partition("\n[passing]")[0])
    run = check(2**14)
    assert (run.status, "update the baseline" in run.output) == (0, True), run.output
