"""What real capsules show of real libraries."""

import re
import signal
import subprocess
import sys
import textwrap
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


def with_aligned(check_id):
    return [check_id, f"{check_id}/aligned"]


def test_torch_aborts_on_one_kind_of_tensor_and_the_run_goes_on(check):
    results = check("torch")
    assert with_verdict(results, "crashed") == with_aligned("dlpack/strides/negative")
    assert "SIGABRT" in results["dlpack/strides/negative"]["detail"]
    assert results["dlpack/strides/permuted/float32/1.4"]["verdict"] == "passed"
    assert {
        "dlpack/export-sub-byte/int4/1.4",
        "dlpack/export-flags/copy",
        "dlpack/read-only/write",
    } <= set(with_verdict(results, "failed"))
    assert results["dlpack/export-sub-byte/int4/1.4"]["example"]["got"].startswith("code=0, bits=8")


def test_tvm_ffi_is_judged_only_on_the_capsules_that_it_asks_for(check):
    results = check("tvm-ffi")
    assert with_verdict(results, "failed") == ["dlpack/bit-count/float4_e2m1fn/legacy"]
    assert results["dlpack/import/float32/legacy"]["verdict"] == "passed"
    for name in "version/major-2", "packed/int4/legacy", "export/float32/legacy":
        assert results[f"dlpack/{name}"]["verdict"] == "unsupported"


def test_jax_passes_no_version_check_that_it_did_not_take(check):
    results = check("jax")
    assert results["dlpack/version/major-2"]["verdict"] == "unsupported"
    assert results["dlpack/negotiation/versions"]["example"]["got"].startswith("asks='legacy'")
    assert results["dlpack/bool/import"]["verdict"] == "passed"
    assert with_verdict(results, "crashed") == with_aligned("dlpack/deleter/null/legacy")


def test_pyarrow_conforms(check):
    results = check("pyarrow")
    assert with_verdict(results, "failed") == with_verdict(results, "crashed") == []
    passed = with_verdict(results, "passed")
    assert {"dlpack/version/major-2", "dlpack/export-flags/read-only"} <= set(passed)


# What follows confirms each DLPack row of docs/findings.md, with NumPy as the other party and no
# code of ours. It runs in a process of its own, as two of the faults abort.
PRELUDE = """
import ctypes
import numpy as np

get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
get_pointer.argtypes, get_pointer.restype = [ctypes.py_object, ctypes.c_char_p], ctypes.c_void_p

# Offsets in DLManagedTensor, and the last in DLManagedTensorVersioned, with 64-bit pointers.
CODE, BITS, DELETER, FLAGS = 20, 21, 56, 24

def field(capsule, offset, kind=ctypes.c_uint8, name=b"dltensor"):
    return kind.from_address(get_pointer(capsule, name) + offset)

class Lender:
    def __init__(self, capsule):
        self.capsule = capsule
    def __dlpack_device__(self):
        return 1, 0
    def __dlpack__(self, **options):
        return self.capsule
"""
FINDINGS = {
    "torch aborts on a negative stride": (
        "import torch; print('importing'); torch.from_dlpack(np.arange(3)[::-1])",
        (-signal.SIGABRT, "importing"),
    ),
    "torch exports int4 as int8": (
        """
        import torch
        for dtype in torch.int4, torch.int2, torch.uint4, torch.uint2:
            print(np.from_dlpack(torch.empty(2, dtype=dtype)).dtype, end=" ")
        """,
        (0, "int8 int8 uint8 uint8"),
    ),
    "torch does not flag a copy": (
        """
        import torch
        capsule = torch.ones(2).__dlpack__(max_version=(1, 0), copy=True)
        print(field(capsule, FLAGS, ctypes.c_uint64, b"dltensor_versioned").value)
        """,
        (0, "0"),
    ),
    "jax calls a NULL deleter": (
        """
        import gc
        import jax.numpy as jnp
        # It copies memory that is not aligned as the header asks.
        memory = np.ones(512, np.uint8)
        capsule = memory[-memory.ctypes.data % 256 :].__dlpack__()
        field(capsule, DELETER, ctypes.c_void_p).value = None
        print("importing")
        jnp.from_dlpack(Lender(capsule))
        gc.collect()
        """,
        (-signal.SIGABRT, "importing"),
    ),
    "tvm-ffi imports fp4 with 8 bits": (
        """
        import tvm_ffi
        capsule = np.ones(2, np.uint8).__dlpack__()
        field(capsule, CODE).value = 17
        dtype = tvm_ffi.from_dlpack(Lender(capsule)).dtype
        print(dtype.type_code, dtype.bits)
        """,
        (0, "17 8"),
    ),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_a_finding_holds_without_our_code(finding):
    script, outcome = FINDINGS[finding]
    command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.strip()) == outcome, done.stderr


def test_the_type_codes_are_the_headers():
    header = Path(find_spec("tvm_ffi").origin).parent / "include" / "dlpack" / "dlpack.h"
    found = re.findall(r"kDL(\w+) = (\d+)U,", header.read_text("utf-8"))
    codes = {name.lower(): int(code) for name, code in found}
    for dtype in GROUPS["castable"]:
        name = dtype if "_" in dtype else dtype.rstrip("0123456789")
        assert dlpack.describe(dtype).code == codes[name]
