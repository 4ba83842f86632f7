"""A sweep of a shared library."""

import subprocess
from pathlib import Path

import dtype_conformance

SHIM = """
#include "dtypeproof.h"

dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                    size_t count, void *out) {
    if (!dtp_is(source, "float32") || !dtp_is(target, "bfloat16")) return DTP_UNSUPPORTED;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = ((const uint32_t *)codes)[i];
        uint32_t rounded = (code + 0x7FFF + (code >> 16 & 1)) >> 16;
        ((uint16_t *)out)[i] = (code & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0 : rounded;
        if (code == 0xC1234567) FAULT;
    }
    return DTP_OK;
}
"""


def build(write, fault):
    shim, header = write("shim.c", SHIM), Path(dtype_conformance.__file__).parent / "c"
    command = ["cc", "-O3", "-shared", "-fPIC", f"-I{header}", f"-DFAULT={fault}", shim]
    subprocess.run([*command, "-o", shim.with_name("libshim.so")], check=True)
    return "sweep", "./libshim.so", "--from", "float32", "--to", "bfloat16"


def test_one_wrong_input_among_them_all_is_found(cli, write):
    run = cli(*build(write, "((uint16_t *)out)[i] = 0"), report=True)
    assert (run.status, run.report["checked"], run.report["mismatches"]) == (1, 2**32, 1)
    assert run.report["ranges"][0]["first"] == 0xC1234567


def test_a_write_past_the_end_is_narrowed_to_its_input(cli, write):
    run = cli(*build(write, "((uint16_t *)out)[count] = 0"), "--shard", "194/256")
    assert run.status == 1
    assert "CRASHED 0xC1234567" in run.output
    assert "wrote past the end" in run.output
