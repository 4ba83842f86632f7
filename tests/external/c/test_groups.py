"""Groups from C: the starter loaded, and its decoder in the self-test."""

from manual import ROOT

STARTER = ROOT / "cli/dtypeproof/starters/groups.c"


def test_the_starter_passes_as_it_stands(cc, cli):
    library = cc("groups.so", STARTER, "-Wextra", "-Wconversion")
    run = cli("check", library, "-k", "group/*/uint4/*", report=True)
    assert run.status == 0
    assert run.verdicts()["group/error/uint4/1x128/layer"] == "passed"
    assert run.verdicts()["group/decode/uint4/1x128-offsets/layer"] == "passed"
    assert run.report["conventions"]["uint4 group recipe"] == "min-max"


def test_exported_vectors_tell_a_wrong_decoder_from_a_right_one(self_test, write):
    wrong = write("wrong.c", STARTER.read_text().replace("scale + offset;", "scale - offset;"))
    for source, status in (STARTER, 0), (wrong, 1):
        done = self_test("group/decode/uint4/1x32", source, profile="standard", grids=True)
        assert done.returncode == status, done.stdout
