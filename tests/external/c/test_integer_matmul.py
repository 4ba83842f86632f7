"""Integer products from C: loaded, and in the self-test, where a recipe may be pinned."""

from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("integer_matmul.c")


def test_its_recipe_is_named(cc, cli):
    run = cli("check", cc("shim.so", SOURCE), "-k", "near-ties", report=True)
    assert run.status == 0
    assert set(run.report["conventions"].values()) == {"twice (fixed point, as gemmlowp)"}


@pytest.mark.parametrize(("profile", "status"), [("standard", 0), ("tosa", 0), ("onnx", 1)])
def test_exported_vectors_admit_what_the_profile_does(self_test, profile, status):
    patterns = ["rescale", "requantized-matmul*/int8/by-int8/quarters", "int8/by-int8/far-past"]
    done = self_test(patterns, SOURCE, profile=profile, grids=True)
    assert done.returncode == status, done.stdout
