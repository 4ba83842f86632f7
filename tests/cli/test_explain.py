import re

import pytest

from dtype_conformance.areas.casts.explain import print_dtype, print_value
from dtype_conformance.explain import entries
from dtype_spec.dtypes import GROUPS
from dtype_spec.operations import OPERATIONS
from dtypeproof.output import stdout
from dtypeproof.spellings import dtype_name
from in_process_cli import invoke


@pytest.mark.parametrize(
    ("words", "patterns"),
    [
        (
            "bfloat16 1.00390625",
            [
                "exactly halfway",
                r"below +0 01111111 0000000  0x3F80 \(1.0\)",
                r"above +0 01111111 0000001  0x3F81 \(1.0078125\)",
                r"standard.* 0x3F80 \(1.0\), by cast/nearest-even",
                "arrow.* has no such cast",
            ],
        ),
        ("bf16 1.0078", [r"standard.* 0x3F81", "the float64"]),
        ("bf16 0x1.01fp0", [r"standard.* 0x3F81", r"mshadow.* 0x3F80 \(1.0\), by mshadow/chop"]),
        (
            "e4m3fn 500",
            ["outside the range", r"any NaN.*does not saturate", r"\(448.0\).*: saturates"],
        ),
        ("e4m3fn 0x7E", ["448.0", "exponent 15, mantissa 6", r"below .*\(416.0\)\n$"]),
        ("fp16 -0", [r"exactly .*0x8000", "below .*0x8001", "above .*0x0001"]),
        ("int4 -2.5", [r"standard.* not judged", r"onnx.* 0xE \(-2\)"]),
        ("int4 0b1000", [r"\(-8\)", r"bits +1000\n  above +1001"]),
        ("int64 9007199254740993", [r"exactly .*\(9007199254740993\)"]),
        ("float16 nan", ["standard.* any NaN, by cast/nan"]),
    ],
)
def test_a_value(spec, capsys, words, patterns):
    dtype, value = words.split()
    print_value(stdout, spec, dtype_name(dtype), value)
    output = capsys.readouterr().out
    assert [pattern for pattern in patterns if not re.search(pattern, output)] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cast/nearest-even", "IEEE 754-2019 4.3.1"),
        ("CAST/nearest-even/bfloat16/nearer", "0x3F80FFFF (1.00781238)  ->  0x3F81 (1.0078125)"),
        ("cast/nearest-even/bfloat16/from-float32", "of the kinds tie, inexact"),
        ("size/bool-floors", "--- dtype_reference/storage/sizes.py"),
        ("arrow", "padding may hold anything"),
        ("FP16", "0x7BFF (65504.0)"),
        ("BOOL", "bool1"),
        ("sym3", "-4 to 3"),
    ],
)
def test_a_name(name, text):
    done = invoke("explain", name)
    assert (done.exit_code, text in done.stdout) == (0, True), done.output


def test_every_entry_and_dtype_can_be_explained(spec, capsys):
    for case in spec.cases:
        entries.print_case(stdout, spec, case)
    assert capsys.readouterr().out.count("  ->  ") >= len(spec.cases)
    dtypes = [*GROUPS["castable"], "bool1", "int1", "uint1", "sym1", "asym32", "sym_int32"]
    for dtype in dtypes:
        print_dtype(stdout, spec, dtype)
        print_value(stdout, spec, dtype, "0x1")
        print_value(stdout, spec, dtype, "-0.3")
    assert capsys.readouterr().out.count("\nprofile ") == 2 * len(dtypes)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cast/nerest-even", "Did you mean 'cast/nearest-even'"),
        ("bflot16", "Did you mean 'bfloat16'"),
        ("bfloat16/nearer", "These hold it: .*cast/nearest-even/bfloat16/nearer"),
        ("e4m3", "ambiguous"),
        ("int4 0x10", "does not fit the 4 bits"),
        ("int4 many", "neither a number nor a code"),
    ],
)
def test_a_mistake_is_named(words, message):
    done = invoke("explain", *words.split())
    assert done.exit_code == 2
    assert re.search(message, done.output)


def test_list_shows_four_tables_at_first(spec):
    firsts = {text.split()[0] for text in invoke("list").stdout.splitlines() if text}
    assert {"torch", *spec.profiles, *GROUPS["floats"], "symN", *spec.rules} <= firsts
    done = invoke("list", "rulez")
    assert (done.exit_code, "Did you mean 'rules'" in done.output) == (2, True), done.output


def test_each_listed_signature_is_python():
    signatures = re.findall(r"(?m)^(\w+\(.*\)) -> ", invoke("list", "operations").stdout)
    functions = {}
    exec("".join(f"def {signature}: pass\n" for signature in signatures), {}, functions)
    assert functions.keys() == OPERATIONS.keys()
    assert "unpack(dtype, data, count, offset=0)" in signatures
