import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest

from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.report import MutationReport
from dtype_spec import entries, loader
from in_process_cli import invoke

FLOORS = "size/bool-floors"
MINE = """
    version = 1
    [case."mine/bytes"]
    rule = "size/dense"
    calls = [{{ op = "nbytes", dtype = "bool1", count = {}, expect = 1 }}]
    """


@pytest.fixture
def run(tmp_path):
    """The exit status and the JSON of `mutate`, run in this process."""

    def run_mutate(*words):
        done = invoke("mutate", "-k", FLOORS, *words, "--json", tmp_path / "m.json")
        print(done.output)
        return done.exit_code, json.loads((tmp_path / "m.json").read_text())

    return run_mutate


def test_taking_a_killer_out_of_the_spec_makes_mutate_fail(run, tmp_path, monkeypatch, capsys):
    killer = load_catalogue()[FLOORS].killer
    status, report = run()
    assert (status, report["schema"], report["mutants"][0]["killed_by"]) == (0, 1, [killer])

    copy = shutil.copytree(loader.BUILTIN, tmp_path / "data")
    for path in copy.rglob("*.toml"):
        case = rf'(?ms)^\[case\."{re.escape(killer)}"\]$.*?(?=^\[|\Z)'
        path.write_text(re.sub(case, "", path.read_text("utf-8")), "utf-8")
    monkeypatch.setattr(loader, "BUILTIN", copy)
    monkeypatch.setattr(entries, "BUILTIN", copy)
    status, report = run()
    assert (status, report["mutants"][0]["status"]) == (1, "survived")
    assert f"the spec has no case {killer}" in capsys.readouterr().out


@pytest.mark.parametrize(("count", "status", "killers"), [(8, 1, []), (7, 0, ["mine/bytes"])])
def test_somebody_elses_cases_are_graded_on_their_own(run, write, count, status, killers):
    path = write("mine.toml", MINE.format(count))
    ended, report = run("--spec", path, "--no-builtin-spec")
    assert (ended, report["cases"]) == (status, ["mine/bytes"])
    assert report["mutants"][0]["killed_by"] == killers


def test_added_cases_are_put_to_every_mutant_too(run, write):
    _, report = run("--spec", write("mine.toml", MINE.format(7)))
    assert report["mutants"][0]["killed_by"] == [load_catalogue()[FLOORS].killer, "mine/bytes"]


def test_a_copy_of_a_built_in_file_can_be_graded(run, tmp_path, capsys):
    path = Path(shutil.copy(loader.BUILTIN / "storage" / "sizes.toml", tmp_path))
    status, report = run("--spec", path, "--no-builtin-spec", "--matrix")
    assert status == 0
    assert len(report["mutants"][0]["killed_by"]) > 1
    assert "the grids were not run" in capsys.readouterr().out


def test_bad_usage_is_named(write):
    empty = write("empty.toml", "version = 1")
    for words, cause in [
        (["--no-builtin-spec"], "needs --spec"),
        (["-k", "szie"], "Did you mean 'size'"),
        (["--spec", empty, "--no-builtin-spec"], "no case that expects an answer"),
    ]:
        done = invoke("mutate", *words)
        assert (done.exit_code, cause in done.output) == (2, True)


def test_a_stored_report_still_opens():
    sample = Path(__file__).parents[1] / "fixtures" / "formats" / "mutate-1.json"
    report = msgspec.json.decode(sample.read_bytes(), type=MutationReport)
    assert [(mutant.id, mutant.status) for mutant in report.mutants] == [(FLOORS, "killed")]
