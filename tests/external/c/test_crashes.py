"""A crash is told by its cause, and with the output of its own call."""

import subprocess

import pytest

from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_spec.calls import Call

SHIM = """\
    #include "dtypeproof.h"
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    static size_t deep(size_t n) { volatile char a[64] = {0}; return n ? deep(n - 1) + a[0] : 0; }
    dtp_status dtp_nbytes(const dtp_dtype *dtype, size_t count, size_t *out) {
        char *own = malloc(2);
        if (count == 1) puts("of the first call");
        if (count == 3) { FAULT; }
        *out = (count + 7) / 8 + deep(0);
        free(own);
        return DTP_OK;
    }
    """
CACHE = """
    #include "dtypeproof.h"
    dtp_status dtp_cast(const dtp_dtype *source, const dtp_dtype *target, const void *codes,
                        size_t count, void *out) {
        static int first = -1;
        const uint32_t *from = codes;
        uint16_t *to = out;
        for (size_t i = 0; i < count; i++) to[i] = (from[i] + 0x7FFF + (from[i] >> 16 & 1)) >> 16;
        if (count && first < 0) first = to[0];
        if (count) to[0] = first;
        return DTP_OK;
    }
    """


@pytest.fixture
def last_message(write, cc):
    """Of a batch whose first call prints, and whose last has the fault."""

    def message(fault, *flags, wrapper=()):
        library = cc("shim.so", write("shim.c", SHIM.replace("FAULT", fault)), "-g", "-w", *flags)
        calls = [Call("nbytes", {"dtype": "bool1", "count": count}) for count in (1, 2, 3)]
        with Process(find_target(str(library))._replace(wrapper=wrapper)) as process:
            assert process.greeting
            *_, answer = process.ask(calls)
        return f"{answer.status}: {answer.message}"

    return message


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("abort()", "crashed: was killed by SIGABRT"),
        ('puts("own"); abort()', "crashed: was killed by SIGABRT; its last output was: own"),
        ("exit(1)", "refused: it called exit(1)"),
        ("*(volatile int *)8 = 0", "crashed: was killed by SIGSEGV"),
        ("deep(-1)", "crashed: was killed by SIGSEGV when its stack overflowed"),
        (
            "volatile char tile[count << 23]; tile[0] = 0",
            "crashed: was killed by SIGSEGV when its stack overflowed",
        ),
    ],
)
def test_a_crash_is_told_by_its_own_call(last_message, fault, message):
    assert last_message(fault) == message


@pytest.mark.parametrize(
    ("fault", "kind", "line"),
    [
        ("own[count] = 0", "(heap-buffer-overflow)", 9),
        ("memset(own, 0, count)", "(heap-buffer-overflow)", 9),
        ("*(volatile int *)8 = 0", "(SEGV)", 9),
        ("deep(-1)", "(stack-overflow)", 5),
        ("*out = 1 << 11 * count", "UndefinedBehaviorSanitizer: shift exponent 33", 9),
    ],
)
def test_a_sanitizer_gives_the_kind_the_file_and_the_line(last_message, fault, kind, line):
    """It exits with 1 here, as a refusal does."""
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    wrapper = "env", f"LD_PRELOAD={runtime}", "ASAN_OPTIONS=detect_leaks=0"
    flags = ["-fsanitize=shift", "-fno-sanitize-recover"] if "<<" in fault else []
    message = last_message(fault, "-fsanitize=address", *flags, wrapper=wrapper)
    assert message.startswith("crashed: was caught by")
    assert kind in message
    assert f"shim.c:{line}" in message


def test_a_c_reproduction_makes_the_earlier_call(write, cc, cli):
    library = cc("shim.so", write("shim.c", CACHE))
    check = "cast/nearest-even/bfloat16/from-float32/again"
    [finding] = cli("check", library, "-k", check, report=True).report["findings"]
    assert finding["reproduction"].count("= dtp_cast(") == 2
    program = cc("repro", write("repro.c", finding["reproduction"]), library)
    assert subprocess.check_output([program], text=True) == "status 0: 0x0\n"
