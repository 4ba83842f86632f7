"""What real capsules show of real libraries."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from dtype_reference import dlpack
from dtype_spec.dtypes import GROUPS


@pytest.fixture
def check(cli):
    def run(target):
        done = cli("check", target, "--profile", "strict", "-k", "dlpack", report=True)
        assert done.report["not_run"] == []
        return {result["id"]: result for result in done.report["results"]}

    return run


def with_verdict(results, verdict):
    return [name for name, result in results.items() if result["verdict"] == verdict]


def test_torch_aborts_once_and_the_run_goes_on(check):
    results = check("torch")
    assert with_verdict(results, "crashed") == ["dlpack/strides/negative"]
    assert "SIGABRT" in results["dlpack/strides/negative"]["detail"]
    assert results["dlpack/strides/permuted/float32/1.4"]["verdict"] == "passed"
    assert {
        "dlpack/export-sub-byte/int4/1.4",
        "dlpack/export-flags/copy",
        "dlpack/read-only/write",
    } <= set(with_verdict(results, "failed"))
    assert results["dlpack/export-sub-byte/int4/1.4"]["example"]["got"].startswith("code=0, bits=8")


def test_tvm_ffi_accepts_what_it_must_refuse(check):
    results = check("tvm-ffi")
    failed = with_verdict(results, "failed")
    assert {"dlpack/version/major-2", "dlpack/bit-count/float4_e2m1fn/1.4"} <= set(failed)
    assert results["dlpack/packed/65-bits"]["verdict"] == "passed"


def test_jax_passes_no_version_check_that_it_did_not_take(check):
    results = check("jax")
    assert results["dlpack/version/major-2"]["verdict"] == "unsupported"
    assert results["dlpack/negotiation/versions"]["example"]["got"].startswith("asks='legacy'")
    assert results["dlpack/bool/import"]["verdict"] == "passed"
    assert with_verdict(results, "crashed") == ["dlpack/deleter/null/legacy"]


def test_pyarrow_conforms(check):
    results = check("pyarrow")
    assert with_verdict(results, "failed") == with_verdict(results, "crashed") == []
    passed = with_verdict(results, "passed")
    assert {"dlpack/version/major-2", "dlpack/export-flags/read-only"} <= set(passed)


def test_the_type_codes_are_the_headers():
    header = Path(find_spec("tvm_ffi").origin).parent / "include" / "dlpack" / "dlpack.h"
    found = re.findall(r"kDL(\w+) = (\d+)U,", header.read_text("utf-8"))
    codes = {name.lower(): int(code) for name, code in found}
    for dtype in GROUPS["castable"]:
        name = dtype if "_" in dtype else dtype.rstrip("0123456789")
        assert dlpack.describe(dtype).code == codes[name]
