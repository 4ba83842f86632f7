"""The starters in C, and the numbers that the header gives to ggml's types."""

import subprocess

import pytest

from dtype_reference.files.gguf import TYPES
from dtype_reference.formats.ggml_structs import STRUCTS
from in_process_cli import invoke
from manual import ROOT

STARTERS = ROOT / "cli/dtypeproof/starters"
SUBJECTS = sorted({path.stem for path in STARTERS.glob("*.c")} - {"shim"})

LISTING = r"""
#include <stdio.h>
#include "dtypeproof.h"

int main(void) {
    dtp_dtype other = {"mxfp4", DTP_BLOCK, 4};
    for (int type = -1; type < 1000; type++) {
        dtp_dtype dtype = {dtp_ggml_name(type), DTP_BLOCK, 0};
        if (dtype.name) printf("%d %s %d\n", type, dtype.name, dtp_ggml_type(&dtype));
    }
    return dtp_ggml_type(&other) != -1;
}
"""


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_starter_passes_as_it_stands(cli, tmp_path, subject):
    done = invoke("init", "c", tmp_path, "--for", subject)
    assert "replace" in (tmp_path / "shim.c").read_text().lower()
    [build] = [line for line in done.stdout.splitlines() if line.startswith("  cc ")]
    subprocess.run([*build.split(), "-Wall", "-Werror"], cwd=tmp_path, check=True)
    run = cli("check", "./libshim.so", report=True)
    slips = [note for note in run.report["notes"] if "were not asked about" not in note]
    assert (run.status, slips) == (0, []), run.output
    assert run.report["summary"]["passed"] >= 10


def test_the_header_numbers_each_of_ggmls_types(cc, write):
    printed = subprocess.check_output([cc("listing", write("listing.c", LISTING))], text=True)
    rows = [line.split() for line in printed.splitlines()]
    assert all(number == found_again for number, _, found_again in rows)
    names = {int(number): name for number, name, _ in rows}
    assert TYPES.items() <= names.items()
    assert STRUCTS.keys() <= set(names.values())
