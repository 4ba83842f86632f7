"""Faults planted in examples/tiny_tensor, and libraries that do not load."""

import subprocess

import numpy as np
import pytest

from dtype_conformance.targets.worker.adapter import FaultError
from dtype_conformance.targets.worker.loading import load_adapter
from manual import ROOT

TINY = ROOT / "examples/tiny_tensor"
CLEAR = "memset(data, 0, size_of(type, count));"
OVERRUN = CLEAR, "memset(data, 0, size_of(type, count) + 1);"
FLOORED = "type.bits + 7) / 8", "type.bits) / 8"
GET = "return get_bit(tensor->data, index);"
PEEK = "(void)((volatile uint8_t *)tensor->data)[{}];"
NOT_BOOL = 'require(tensor->type.qtype == TINY_BOOL, "not a BOOL tensor");'


@pytest.fixture
def planted(write):
    def sources(old, new):
        text = (TINY / "tiny.c").read_text()
        assert text.count(old) == 1
        return write("tiny.c", text.replace(old, new)), TINY / "shim.c"

    return sources


@pytest.mark.parametrize(
    ("patch", "case", "verdict", "got"),
    [
        (OVERRUN, "pack/bool1/first-bit", "failed", "wrote past the end of `out`: byte 2 of a 2-"),
        (FLOORED, "size/sym3/n10", "failed", "3"),
        ((CLEAR, CLEAR + "data[-1] = 0;"), "padding/bool1/n3", "failed", "wrote before the start"),
        ((GET, PEEK.format(1) + GET), "bool/get/indices", "failed", "read past the end of `data`"),
        ((GET, PEEK.format(-1) + GET), "bool/get/indices", "failed", "read before the start"),
        ((CLEAR, ""), "padding/bool1/n3", "failed", "[a7]"),
        ((CLEAR, "exit(0);"), "odt/code-range/sym3", "crashed", "exited with status 0"),
        ((CLEAR, "exit(2);"), "odt/code-range/sym3", "crashed", "exited with status 2"),
        ((NOT_BOOL, "abort();"), "odt/bool-only/get", "crashed", "SIGABRT"),
        ((NOT_BOOL, "*(volatile int *)8 = 0;"), "odt/bool-only/get", "crashed", "SIGSEGV"),
        ((NOT_BOOL, ""), "odt/bool-only/get", "failed", "False"),
        ((NOT_BOOL, PEEK.format(4) + NOT_BOOL), "odt/bool-only/get", "failed", "read past the end"),
        (
            (CLEAR, 'require(count < 10, "too long");' + CLEAR),
            "pack/bool1/first-bit",
            "failed",
            "exit(1) after printing: tiny: too long",
        ),
        (
            (CLEAR, "for (volatile uint8_t *p = data;; p++) *p = 0;"),
            "padding/bool1/n3",
            "crashed",
            "SIGSEGV; its last output was: it wrote past the end",
        ),
    ],
)
def test_a_fault_is_caught_and_named(planted, cc, check, patch, case, verdict, got):
    result = check(cc("tiny.so", *planted(*patch)), case)[case]
    assert result.verdict == verdict
    assert got in result.example.got


@pytest.mark.parametrize("fault", ["exit(1);", "data[2] = 0;"])
def test_a_fault_costs_one_call_of_a_batch(planted, cc, check, fault):
    library = cc(
        "tiny.so", *planted(CLEAR, f"if (count == 9 || count == 11) {{ {fault} }} {CLEAR}")
    )
    result = check(library, "pack/bool1/lengths")["pack/bool1/lengths"]
    assert (result.wrong, result.inputs) == (2, 132)


@pytest.mark.parametrize(
    ("patch", "line"),
    [
        (OVERRUN, "pack/bool1/empty, call 1: it wrote outside a buffer"),
        ((CLEAR, CLEAR + "data[-1] = 0;"), "pack/bool1/empty, call 1: it wrote outside a buffer"),
        (FLOORED, "size/bool1/n3, call 1: out[0] should be 0x1, and is 0x0"),
        ((CLEAR, ""), "padding/bool1/n3, call 1: out[0] should be 0x7, and is 0xA7"),
        ((CLEAR, "exit(1);"), "pack/bool1/empty, call 1: it refused"),
        ((CLEAR, "exit(0);"), "odt/code-range/sym3, call 1: it returned, or exited with"),
        ((NOT_BOOL, ""), "odt/bool-only/get, call 1: it should have refused"),
        (
            ("to->type = copy_of_type(from->type);", "copy_of_type(from->type);"),
            "copy/sym3/packed, call 1: out_dtype should be sym3, and is float32",
        ),
    ],
)
def test_the_self_test_catches_it_too(planted, self_test, patch, line):
    done = self_test(None, *planted(*patch))
    assert done.returncode == 1
    assert f"FAILED {line}" in done.stdout


def test_dirty_padding_fails_only_the_rule_that_speaks_of_it(planted, self_test):
    assert self_test("pack/order", *planted(CLEAR, "")).returncode == 0


@pytest.mark.parametrize(
    ("body", "got"),
    [
        ("return DTP_OK;", "without setting the bytes"),
        ("return -22;", "returned -22, which is not"),
    ],
)
def test_a_broken_contract_is_named(write, cc, check, body, got):
    head = '#include "dtypeproof.h"\ndtp_status dtp_nbytes(const dtp_dtype *d, size_t n, size_t *o)'
    library = cc("shim.so", write("shim.c", f"{head} {{ {body} }}"))
    assert got in check(library, "size/bool1/n3")["size/bool1/n3"].example.got


def test_long_buffers_are_guarded_too(write, cc):
    source = """
        #include "dtypeproof.h"
        dtp_status dtp_cast(const dtp_dtype *s, const dtp_dtype *t, const void *codes, size_t count,
                            void *out) {
            memcpy(out, codes, 4 * count + count % 2);
            return DTP_OK;
        }
    """
    cast = load_adapter("library", str(cc("copy.so", write("copy.c", source)))).functions["cast"]
    codes = np.arange(2**20 + 1, dtype=np.uint32)
    with pytest.raises(FaultError, match="past the end"):
        cast("uint32", "int32", codes)
    assert np.array_equal(cast("uint32", "int32", codes[1:]), codes[1:])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("int unrelated;", "exports no function of dtypeproof.h"),
        ("int mine(void); int dtp_nbytes(void) { return mine(); }", "undefined symbol: mine"),
        (
            "#include <stdlib.h>\n__attribute__((constructor)) void start(void) { exit(1); }",
            "did not load: it exited with status 1",
        ),
    ],
)
def test_a_library_that_does_not_load_gives_no_verdict(write, cc, cli, source, cause):
    run = cli("check", cc("shim.so", write("shim.c", source)).name)
    assert run.status == 2
    assert cause in run.output


@pytest.mark.parametrize(("name", "cause"), [("shim.c", "cc -shared"), ("text.so", "did not load")])
def test_a_file_that_is_no_library_gives_no_verdict(write, cli, name, cause):
    run = cli("check", write(name, "int main;"))
    assert run.status == 2
    assert cause in run.output


def test_a_mutant_is_built_anew_although_make_knows_of_no_header(cli, write, tmp_path):
    write("lib/size.h", "#define BYTES(n) ((n) / 8 + ((n) % 8 != 0))\n#define UNUSED 1\n")
    test = '#include <assert.h>\n#include "size.h"\nint main(void) { assert(BYTES(3) == 1); }\n'
    write("lib/test.c", test)
    write("lib/Makefile", "test: test.c\n\tcc test.c -o test\n")
    subprocess.run(["make", "-C", tmp_path / "lib"], check=True)
    mutants = """
        floors = { fault = "floors", patch = [{ file = "size.h", old = "!= 0", new = "< 0" }] }
        unused = { fault = "is 2", patch = [{ file = "size.h", old = "D 1", new = "D 2" }] }
        """
    flags = "--mutants", write("mutants.toml", mutants), "--build", "make", "--test", "./test"
    report = cli("mutate", "--source", "lib", *flags, report=True).report
    assert [mutant["status"] for mutant in report["mutants"]] == ["killed", "survived"]


def test_a_defined_format_reaches_c_loaded_and_in_the_self_test(cli, cc, write, tmp_path):
    keys = "exponent_bits = 3, mantissa_bits = 3, bias = 4, specials = 'none'"
    flags = (
        "--spec",
        write("own.toml", f"version = 1\ndtype.block = {{ {keys} }}"),
        "-k",
        "block/bits",
    )
    source = """
        #include "dtypeproof.h"
        dtp_status dtp_element_bits(const dtp_dtype *dtype, size_t *out) {
            *out = dtp_is(dtype, "block") && dtype->kind == DTP_FLOAT ? dtype->bits : 0;
            return DTP_OK;
        }
        """
    assert cli("check", cc("own.so", write("own.c", source)), *flags).status == 0
    cli("export", *flags, "--grids", "--c", "selftest.c")
    assert (
        subprocess.run([cc("selftest", tmp_path / "selftest.c", tmp_path / "own.c")]).returncode
        == 0
    )
