"""Groups through the commands: the starter, the protocol, fuzzing and a user's own grid."""

import shutil

import pytest

import program
from manual import ROOT

STARTER = ROOT / "cli/dtypeproof/starters/groups.py"
OWN_GRID = """
    version = 1
    [grid."ours/{{group_shape}}"]
    rule = "group/error"
    op = "group_encode"
    family = "hard"
    args.dtype = "uint4"
    over.group_shape = ["{}"]
    shapes.aligned = true
    """


def test_the_starter_passes_as_it_stands(cli, tmp_path):
    run = cli("check", shutil.copy(STARTER, tmp_path), "-k", "group/*/uint4/*", report=True)
    assert run.status == 0
    assert run.verdicts()["group/error/uint4/1x128/layer"] == "passed"
    assert run.verdicts()["group/decode/uint4/1x32-offsets/thin"] == "passed"


def test_it_passes_over_the_protocol(cli):
    command = program.command(STARTER)
    run = cli("check", "--command", command, "-k", "group/*/uint4/1x64*/aligned", report=True)
    passed = {r["op"] for r in run.report["results"] if r["verdict"] == "passed"}
    assert (run.status, passed) == (0, {"group_encode", "group_decode"})


def test_fuzzing_finds_a_fault_and_writes_a_case_that_shows_it(cli, write):
    faulty = write("faulty.py", STARTER.read_text().replace("steps.round()", "steps"))
    found = cli("fuzz", faulty, "-k", "group/precision/uint4/1x32", "--seed", 1, "--seconds", 120)
    assert found.status == 1
    case = found.output[found.output.index("version = 1") : found.output.rindex("]") + 1]
    options = "--spec", write("found.toml", case), "-k", "fuzz/"
    assert [cli("check", target, *options).status for target in (faulty, STARTER)] == [1, 0]


@pytest.mark.parametrize(("group_shape", "status"), [("1X16", 0), ("1x0", 2), ("999x999", 2)])
def test_a_grid_may_have_groups_of_any_shape_that_fits(cli, write, group_shape, status):
    spec = write("ours.toml", OWN_GRID.format(group_shape))
    assert cli("check", STARTER, "--spec", spec, "-k", "ours/").status == status
