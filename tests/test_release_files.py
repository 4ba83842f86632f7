"""What users wrote against a release, or stored with it, goes on working.

Release 0.1.0 itself wrote the files in its folder, but for `faulty.py` and `own-spec.toml`, which
it read. Never edit them. `tests/external/c/test_header.py` holds its C starter.
"""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

RELEASE = Path(__file__).parent / "fixtures" / "release-0.1.0"


@pytest.fixture(autouse=True)
def release_files(tmp_path):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)


def test_each_check_keeps_its_id(spec):
    lines = [line.split() for line in (RELEASE / "check-ids.txt").read_text().splitlines()]
    released = {start + end for start, *ends in lines for end in ends}
    assert released <= spec.cases.keys() | spec.grid_points.keys()


@pytest.mark.parametrize("name", ["adapter", "faulty"])
def test_an_adapter_meets_its_baseline(cli, name):
    done = cli("check", f"{name}.py", "--baseline", f"{name}-baseline.toml")
    assert (done.status, "As the baseline expects" in done.output) == (0, True), done.output


def test_an_update_keeps_all_that_a_baseline_lists(cli, tmp_path):
    flags = "--baseline", "faulty-baseline.toml", "-k", "size/bool1/n3"
    assert "with 13 known failures" in cli("check", "faulty.py", *flags, "--update-baseline").output
    assert cli("check", "faulty.py", *flags[:2], "-k", "size/bool1").status == 0


def test_a_users_spec_still_holds(cli):
    done = cli("check", "--spec", "own-spec.toml", "--profile", "firmware", "-k", "firmware")
    assert (done.status, "8 passed" in done.output) == (0, True), done.output


def test_a_case_that_the_fuzzer_printed_still_fails(cli):
    done = cli("check", "faulty.py", "--spec", "fuzz-spec.toml", "-k", "fuzz/", report=True)
    assert list(done.verdicts().values()) == ["failed"]


def test_a_report_opens_whole(cli, tmp_path):
    assert cli("compare", "check.json", "--html", "page.html").status == 1
    page = (tmp_path / "page.html").read_text()
    results = json.loads((RELEASE / "check.json").read_text())["results"]
    failed = [result for result in results if result["verdict"] == "failed"]
    assert failed
    assert [result["id"] for result in failed if result["id"] not in page] == []


def test_the_shards_of_a_sweep_merge(cli):
    done = cli("sweep", "--merge", "sweep-1-of-2.json", "sweep-2-of-2.json")
    assert (done.status, "65,536 checked, 31,876 wrong" in done.output) == (1, True), done.output


def test_vectors_meet_todays_schema(cli, tmp_path):
    assert cli("export", "--schema", "schema.json").status == 0
    schema = json.loads((tmp_path / "schema.json").read_text())
    jsonschema.validate(json.loads((RELEASE / "vectors.json").read_text()), schema)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("check.json", "check faulty.py -k float8_e5m2/from-float16"),
        ("sweep-1-of-2.json", "sweep faulty.py --from f16 --to e5m2 --shard 1/2"),
        ("mutate.json", "mutate -k size/floors"),
    ],
)
def test_a_program_that_reads_a_report_finds_each_key(cli, name, command):
    def paths(value):
        if isinstance(value, list):
            return set().union(*map(paths, value))
        items = value.items() if isinstance(value, dict) else ()
        items = [(k, {} if k in ("rules", "judged_by") else v) for k, v in items]  # keys are data
        return {(key, *rest) for key, item in items for rest in paths(item) | {()}}

    old = json.loads((RELEASE / name).read_text())
    assert paths(old) <= paths(cli(*command.split(), report=True).report)
