"""Block formats from C: loaded, in the self-test, and in a reproduction."""

import shutil
import subprocess
from pathlib import Path

from manual import ROOT

SOURCE = Path(__file__).parent / "blocks.c"
MXFP4 = ["block/*/mxfp4/", "ocp-mx/*/mxfp4/"]


def test_a_right_shim_meets_the_standards_recipe(cc, check, self_test):
    results = check(cc("blocks.so", SOURCE), MXFP4, "ocp-mx").values()
    assert {result.verdict for result in results} == {"passed", "unspecified"}
    done = self_test(MXFP4, SOURCE, profile="ocp-mx", grids=True)
    assert (done.returncode, " 0 failed, 0 unsupported" in done.stdout) == (0, True), done.stdout


def test_another_recipe_passes_the_standard_and_not_ggmls_profile(cc, check):
    library = cc("blocks.so", SOURCE)
    assert not [r.id for r in check(library, "q8_0", "standard").values() if r.is_failure]
    failed = {r.rule for r in check(library, "q8_0", "ggml").values() if r.is_failure}
    assert failed == {"ggml/encode"}


def test_the_self_test_sees_blocks_that_run_across_rows(self_test):
    done = self_test("block/short/mxfp4", SOURCE, "-DACROSS_ROWS", profile="standard")
    assert "FAILED block/short/mxfp4/rows-of-48" in done.stdout


def reproduce(finding, folder):
    (folder / "repro.c").write_text(finding["reproduction"])
    shutil.copy(ROOT / "conformance/dtype_conformance/c/dtypeproof.h", folder)
    build = finding["reproduction"].partition("\n")[0].removeprefix("/*").removesuffix("*/")
    return subprocess.run(build, shell=True, cwd=folder, capture_output=True, text=True)


def test_a_reproduction_prints_the_wrong_answer(cc, cli, tmp_path):
    cc("blocks.so", SOURCE, "-DACROSS_ROWS")
    [finding] = cli("check", "blocks.so", "-k", "rows-of-48", report=True).report["findings"]
    assert finding["fault"] == "block/decodes-across-rows"
    numbers = reproduce(finding, tmp_path).stdout.removeprefix("status 0:").split()
    assert [number for number in numbers if number != "0"] == ["2", "2", "4", "4"]


def test_a_reproduction_shows_a_stray_read_to_addresssanitizer(cc, cli, tmp_path):
    cc("blocks.so", SOURCE, "-DREADS_ON")
    pattern = "block/nearest/mxfp4/short-block"
    [finding] = cli("check", "blocks.so", "-k", pattern, report=True).report["findings"]
    assert finding["severity"] == "crash"
    cc("blocks.so", SOURCE, "-DREADS_ON", "-fsanitize=address")
    assert "caused by a READ memory access" in reproduce(finding, tmp_path).stderr
