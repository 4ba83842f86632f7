"""The starters in Python. Those in C are in tests/external/c/test_starters.py."""

import pytest

from in_process_cli import invoke
from manual import ROOT

STARTERS = ROOT / "cli/dtypeproof/starters"
SUBJECTS = sorted({path.stem for path in STARTERS.glob("*.py")} - {"adapter"})


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_starter_passes_as_it_stands(cli, tmp_path, subject):
    assert invoke("init", "python", tmp_path, "--for", subject.upper()).exit_code == 0
    assert "replace" in (tmp_path / "adapter.py").read_text().lower()
    run = cli("check", "adapter.py", report=True)
    slips = [note for note in run.report["notes"] if "were not asked about" not in note]
    assert (run.status, slips) == (0, []), run.output
    assert run.report["summary"]["passed"] >= 10


@pytest.mark.parametrize(
    ("subject", "right", "wrong", "pattern"),
    [
        ("casts", " + is_odd", "", "cast/nearest-even/bfloat16"),
        ("ggml", '"i1"', '"u1"', "ggml/decode/q8_0"),
        ("matmul", "groups - zero_points", "groups + zero_points", "matmul/exact/uint4/*aligned"),
        ("files", "little_endian.tobytes()", "array.tobytes()", "file/*/npy"),
    ],
)
def test_a_starter_with_a_fault_fails(cli, write, subject, right, wrong, pattern):
    write("adapter.py", (STARTERS / f"{subject}.py").read_text().replace(right, wrong))
    assert cli("check", "adapter.py", "-k", pattern).status == 1


def test_each_subject_comes_in_both_languages():
    assert sorted({path.stem for path in STARTERS.glob("*.c")} - {"shim"}) == SUBJECTS


@pytest.mark.parametrize(("language", "name"), [("python", "adapter.py"), ("c", "shim.c")])
def test_without_a_subject_it_writes_what_the_first_release_did(tmp_path, language, name):
    assert invoke("init", language, tmp_path).exit_code == 0
    released = ROOT / "tests/fixtures/release-0.1.0" / name
    assert (tmp_path / name).read_text() == released.read_text()


def test_an_unknown_subject_is_told_the_known_ones(tmp_path):
    done = invoke("init", "c", tmp_path, "--for", "shim")
    assert (done.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert all(subject in done.output for subject in SUBJECTS)


def test_the_advice_on_a_file_that_exists_keeps_the_subject(write, tmp_path):
    write("adapter.py", "mine")
    done = invoke("init", "python", tmp_path, "--for", "ggml")
    assert (done.exit_code, "FOLDER --for ggml" in done.output) == (2, True)
