"""A reproduction shows an access outside a buffer, although the library has no sanitizer."""

import shutil
import subprocess

import pytest

from manual import ROOT

COPY = """
    #include "dtypeproof.h"
    dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                        size_t count, void *out) {
        const volatile uint8_t *from = codes;
        volatile uint8_t *to = out;
        for (size_t i = 0; i < count; i++) to[i] = from[i];
        FAULT;
        return DTP_OK;
    }
    """
CHECK = "cast/exact/uint8/from-int8"


@pytest.mark.parametrize(
    ("fault", "access"),
    [
        ("to[count] = 0", "WRITE"),
        ("to[count + 100000] = 0", "WRITE"),
        ("to[-1] = 0", "WRITE"),
        ("(void)from[count]", "READ"),
        ("(void)from[-1]", "READ"),
        ("for (;;) *--to = 0", "WRITE"),
    ],
)
def test_a_reproduction_shows_a_stray_access(write, cc, cli, tmp_path, fault, access):
    source = write("shim.c", COPY)
    cc("shim.so", source, f"-DFAULT={fault}")
    [finding] = cli("check", "shim.so", "-k", CHECK, report=True).report["findings"]
    write("repro.c", finding["reproduction"])
    shutil.copy(ROOT / "conformance/dtype_conformance/c/dtypeproof.h", tmp_path)
    build = finding["reproduction"].partition("\n")[0].removeprefix("/*").removesuffix("*/")

    faulty = subprocess.run(build, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert faulty.returncode != 0
    assert f"caused by a {access} memory access" in faulty.stderr
    assert "in dtp_cast" in faulty.stderr

    cc("shim.so", source, "-DFAULT=")
    mended = subprocess.run("./repro", cwd=tmp_path, capture_output=True, text=True)
    assert (mended.returncode, mended.stdout.split(":")[0]) == (0, "status 0")
