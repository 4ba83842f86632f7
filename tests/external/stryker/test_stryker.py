"""`mutate --stryker` against the published mutation-testing-report-schema."""

import json
import subprocess
import tarfile

import jsonschema
import pytest

from dtype_mutations.catalogue import load_catalogue, patched_sources

PACKAGE = "mutation-testing-report-schema@3.9.0"
INTEGRITY = (
    "sha512-28CobrcLdQm35zySemaLMKrUpVccLMA1DekUGtfezOSmnI0Xq8oJisixYnO0BQYIwKCkKL7+"
    "AE71/uWq/vFSJQ=="
)


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schema")
    command = ["npm", "pack", "--json", "--ignore-scripts", PACKAGE]
    (packed,) = json.loads(subprocess.check_output(command, cwd=folder, timeout=300))
    assert packed["integrity"] == INTEGRITY
    with tarfile.open(folder / packed["filename"]) as archive:
        return json.load(archive.extractfile("package/src/mutation-testing-report-schema.json"))


def test_kills_and_survivors_follow_the_schema_and_point_at_their_patch(
    cli, write, tmp_path, schema
):
    write(
        "mine.toml",
        """
        version = 1
        [case."mine/bytes"]
        rule = "size/dense"
        calls = [{ op = "nbytes", dtype = "bool1", count = 7, expect = 1 }]
        """,
    )
    assert cli("mutate", "--spec=mine.toml", "--no-builtin-spec", "--stryker=s.json").status == 1
    report = json.loads((tmp_path / "s.json").read_text())
    jsonschema.validate(report, schema)

    catalogue, statuses = load_catalogue(), {}
    tests = {test["id"] for file in report["testFiles"].values() for test in file["tests"]}
    for path, file in report["files"].items():
        lines = file["source"].splitlines(keepends=True)
        for mutant in file["mutants"]:
            start, end = (mutant["location"][edge]["line"] - 1 for edge in ("start", "end"))
            rebuilt = "".join([*lines[:start], mutant["replacement"], *lines[end:]])
            patched = patched_sources(mutant["id"], catalogue[mutant["id"]])
            assert rebuilt == patched[path.removeprefix("dtype_reference/")]
            assert set(mutant["killedBy"]) <= tests
            statuses[mutant["id"]] = mutant["status"]
    assert statuses.keys() == catalogue.keys()
    assert set(statuses.values()) == {"Killed", "Survived"}

    mutant["status"] = "killed"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, schema)
