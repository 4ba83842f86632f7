"""The header, the loader and the self-test agree on every function."""

import re
import subprocess
from pathlib import Path

import pytest

from dtype_conformance.targets.worker import c_abi
from dtype_conformance.targets.worker.c_abi import C_OPERATIONS
from dtype_spec.disk import WITH_FILES
from manual import ROOT

HEADER = (ROOT / "conformance/dtype_conformance/c/dtypeproof.h").read_text()
SOURCES = [
    *(ROOT / "examples/tiny_tensor").glob("*.c"),
    Path(__file__).parent / "other_functions.c",
    Path(__file__).parent / "arithmetic.c",
    Path(__file__).parent / "integer_matmul.c",
    Path(__file__).parent / "matmul.c",
    Path(__file__).parent / "blocks.c",
    Path(__file__).parent / "tensors.c",
]
IN_MSHADOW = {"cast", "result_type", "binary_op", "negate", "finite_limits"}


def declaration(parameter):
    item = parameter.field.type.c_type
    types = {
        "dtype": "const dtp_dtype *",
        "value": item,
        "length": "size_t",
        "in": f"const {item}*",
        "out-pointer": f"const {item}**",
        "out-length": "size_t*",
    }
    return types.get(parameter.role, f"{item}*") + parameter.name


def test_the_header_declares_what_the_operations_imply():
    implied = set()
    for name, operation in C_OPERATIONS.items():
        parameters = ",".join(map(declaration, c_abi.parameters(operation)))
        implied.add(f"dtp_status dtp_{name}({parameters});")
        implied |= {f"extern {o.type.c_type} dtp_{name}_{o.name};" for o in operation.options}
    implied |= {"extern const char dtp_library[];", "extern const char dtp_profile[];"}
    declared = re.findall(r'^(?:dtp_status|extern) [^";]*;', HEADER, re.M)
    assert {"".join(d.split()) for d in declared} == {"".join(d.split()) for d in implied}
    *first, block = c_abi.KINDS.values()
    assert f"enum {{ {', '.join(first)} }};\nenum {{ {block} = {len(first)} }};" in HEADER


@pytest.mark.parametrize("compiler", [("gcc", "-std=c99"), ("g++", "-std=c++11", "-xc++")])
def test_a_shim_is_found_in_either_language_despite_hidden_visibility(cc, check, compiler):
    shim = ROOT / "cli/dtypeproof/starters/shim.c"
    library = cc(
        "shim.so", shim, "-Wextra", "-Wconversion", "-fvisibility=hidden", compiler=compiler
    )
    assert check(library, "size/bool1/n3")["size/bool1/n3"].verdict == "passed"


def test_every_other_function_passes_loaded_and_in_the_self_test(cc, check, self_test, spec):
    library = cc("all.so", *SOURCES)
    results = check(library).values()
    assert not [result for result in results if result.is_failure]
    passed = [result for result in results if result.verdict == "passed"]
    printing, *_ = check(library, "odt/print", "strict").values()
    assert printing.verdict == "passed"
    elsewhere = IN_MSHADOW | WITH_FILES  # the self-test has no files, so test_files.py has those
    assert {result.op for result in [*passed, printing]} == C_OPERATIONS.keys() - elsewhere
    cases = sum(r.id in spec.cases and not spec.rules[r.rule].condition for r in passed)
    assert f"\n{cases} passed, 0 failed" in self_test(None, *SOURCES).stdout


def test_the_self_test_needs_no_heap_and_no_stdio(cli, cc, tmp_path):
    cli("export", "--c", "selftest.c")
    flags = "-c", "-DDTP_NO_MAIN", "-Wextra", "-Wconversion", "-fno-pic", "-fno-stack-protector"
    built = cc("selftest.o", tmp_path / "selftest.c", *flags)
    needed = re.findall(r" U _?(\w+)", subprocess.check_output(["nm", built], text=True))
    assert (
        {"setjmp", "longjmp"}
        <= set(needed)
        <= {"setjmp", "longjmp", "memcmp", "memcpy", "memset", "strcmp"}
    )


def test_a_shim_of_version_1_still_works(cc, check):
    library = cc("old.so", ROOT / "tests/fixtures/formats/shim-1.c")
    assert {result.verdict for result in check(library, "arrow/slice").values()} == {"passed"}


def test_the_released_starter_meets_its_baseline(cc, cli):
    """It includes the header of its own release, which lies beside it."""
    release = ROOT / "tests/fixtures/release-0.1.0"
    library = cc("starter.so", release / "shim.c")
    assert cli("check", library, "--baseline", release / "shim-baseline.toml").status == 0


def test_a_misspelt_function_or_an_overload_is_noted(cc, cli, write):
    source = """
        #include "dtypeproof.h"
        dtp_status dtp_pack(const dtp_dtype *, const int *, size_t, uint8_t *) { return DTP_OK; }
        extern "C" dtp_status dtp_nbyte(const dtp_dtype *, size_t, size_t *) { return DTP_OK; }
        """
    done = cli("check", cc("slips.so", write("slips.cpp", source), compiler=["g++"]))
    assert done.status == 2
    assert "`dtp_pack` is a C++ overload" in done.output
    assert "Did you mean `dtp_nbytes`?" in done.output
