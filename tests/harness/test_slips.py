"""The right thing is checked, by its own code, and a slip never passes in silence."""

import pytest

from dtype_conformance.targets import time_limit
from dtype_conformance.targets.time_limit import TimeLimit

NBYTES = """
def nbytes(dtype, count):
    if dtype != "bool1" or count > 1000:
        raise NotImplementedError("only short masks")
    return (count + 7) // 8
"""


@pytest.fixture
def check(cli, write):
    return lambda source, *flags: cli("check", write("adapter.py", source), *flags, report=True)


@pytest.mark.parametrize(
    "source",
    [
        "from dtype_reference import *",
        "from dtype_conformance.adapters.numpy import *",
        "import functools, dtype_reference as ref\ncast = functools.partial(ref.cast)",
        "import functools, dtype_reference as ref\nnbytes = functools.cache(ref.nbytes)",
    ],
)
def test_our_own_functions_are_nobody_elses_operations(check, source):
    done = check(source, "-k", "size/bool1")
    assert (done.status, "dtypeproof's own function" in done.output) == (2, True), done.output


def test_an_import_from_the_reference_earns_no_pass(check):
    done = check(f"from dtype_reference import pack{NBYTES}", "-k", "bool1/n3", "-k", "pack/bool1")
    passed = {result["op"] for result in done.report["results"] if result["verdict"] == "passed"}
    assert passed == {"nbytes"}


@pytest.mark.parametrize(
    "command", [["check"], ["fuzz"], ["compare"], ["sweep", "--from", "f16", "--to", "e5m2"]]
)
def test_an_empty_target_is_not_the_reference(cli, command):
    done = cli(*command, "")
    assert (done.status, "the target's name is empty" in done.output) == (2, True), done.output


def test_a_run_without_a_target_says_what_it_checked(cli):
    assert "no TARGET was given" in cli("check", "-k", "size/bool1/n3").output


def test_each_pattern_counts(check):
    done = check(NBYTES, "-k", "size/bool1/n3", "-k", "size/bool1/n8")
    assert list(done.verdicts()) == ["size/bool1/n3", "size/bool1/n8"]
    done = check(NBYTES, "-k", "size/bool1/n3", "-k", "sise")
    assert (done.status, "Did you mean 'size'?" in done.output) == (2, True), done.output


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        ("def unpak(dtype, data, count): ...", "Did you mean `unpack`?"),
        ("def Pack(dtype, values): ...", "Did you mean `pack`?"),
        ("def unpack(dtype, data, count, ofset=0): ...", "Did you mean `offset`?"),
        ("profile = 'odt'", "Did you mean `PROFILE`?"),
        ("def read_tensor(tensor): ...", "there is no `from_dlpack`"),
        ("def negate(dtype, codes): ...", "has no check of it: `negate`"),
    ],
)
def test_a_name_that_is_never_used_is_noted(check, write, extra, note):
    profile = '[profile.masks]\ntext = "Masks."\nextends = "standard"\ndtypes = ["bool1"]'
    spec = write("masks.toml", f"version = 1\n{profile}")
    assert note in check(NBYTES + extra, "--spec", spec, "--profile", "masks").output


def test_a_helper_is_not_taken_for_a_slip(check):
    source = f"from typing import cast\ndef cast_one(code): ...\nTIME = 3{NBYTES}"
    assert check(source, "-k", "size/bool1/n3").report["notes"] == []


def test_a_misspelt_name_in_a_greeting_is_noted(cli, write):
    source = """
        import json
        input()
        print(json.dumps({"protocol": 1, "operations": {"unpak": [], "unpack": ["ofset"]}}))
        """
    done = cli("check", "--command", f"python {write('p.py', source)}", "-k", "size/bool1/n3")
    assert "Did you mean 'unpack'?" in done.output
    assert "Did you mean 'offset'?" in done.output


def test_a_module_named_like_one_of_pythons_is_still_checked(check, write):
    write("wave.py", "def pack(dtype, values): return b'wrong'")
    assert check("from wave import pack", "-k", "pack/bool1/lengths").status == 1


@pytest.mark.parametrize(
    ("op", "family", "dtype", "message"),
    [
        ("nbytes", "counts", "bool_1", "Did you mean 'bool1'?"),
        ("quantize", "clear-of-ties", "float8_e4m3fn", "the reference cannot answer it"),
    ],
)
def test_a_grid_without_answers_is_the_specs_error(check, write, op, family, dtype, message):
    grid = f'rule = "size/dense"\nop = "{op}"\nfamily = "{family}"\nargs.dtype = "{dtype}"'
    done = check(NBYTES, "--spec", write("g.toml", f"version = 1\n[grid.g]\n{grid}"), "-k", "g")
    assert (done.status, message in done.output) == (2, True), done.output
    assert "g.toml: grid 'g'" in done.output


@pytest.mark.parametrize(
    ("pattern", "status", "message"),
    [
        ("size/bool1/n", 0, "4 passed"),
        ("size/bool1/counts", 1, "not judged (unsupported: only short masks)"),
        ("pack/bool1/empty", 1, "not judged (unsupported: there is no `pack`)"),
        ("cast/fraction-to-integer/int8/from-float16", 1, "the profile leaves it open"),
        ("size/bool2", 2, "no check that matches --require 'size/bool2'"),
    ],
)
def test_require(check, tmp_path, pattern, status, message):
    done = check(NBYTES, "-k", "size/bool1/n3", "--require", pattern, "--junit", "out.xml")
    assert (done.status, message in done.output) == (status, True), done.output
    if status == 1:
        assert "required, but not judged" in (tmp_path / "out.xml").read_text()


def test_a_baseline_does_not_excuse_what_is_required(check):
    flags = "-k", "size/bool1/n3", "--require", "pack/bool1/empty", "--baseline", "known.toml"
    assert check(NBYTES, *flags, "--update-baseline").status == 1
    assert check(NBYTES, *flags).status == 1


def test_partial_support_is_not_printed_as_none(check):
    output = check(NBYTES, "-k", "size/bool1/counts").output
    assert "all of" not in output
    assert "where it declined the rest: only short masks" in output


def test_a_declared_flush_passes_and_is_then_required(check, write):
    spec = """
        version = 1
        [profile.ftz]
        text = "Flushes."
        extends = "standard"
        convention = [{ targets = ["@floats"], subnormals = ["flush"] }]
        """
    flags = "--spec", write("ftz.toml", spec), "--profile", "ftz", "-k", "cast/*/float16/"
    source = """
        import dtype_reference as ref
        def cast(source, target, codes):
            return ref.cast(source, target, codes, subnormals="{}")
        """
    assert check(source.format("flush"), *flags).status == 0
    assert (
        check(source.format("keep"), *flags).verdicts()["cast/subnormal/float16/underflow"]
        == "failed"
    )


def test_the_default_limit_allows_a_slow_call_and_shortens_after_a_hang(monkeypatch):
    monkeypatch.setattr(time_limit.os, "getloadavg", lambda: (0.0, 0.0, 0.0))
    limit = TimeLimit(None)
    assert limit.for_call() == 30
    limit.has_hung = True
    assert limit.for_call() == 10
    limit.note_answer(12)
    assert limit.for_call() == 36


def test_a_busy_machine_stretches_only_the_default_limit(monkeypatch):
    monkeypatch.setattr(time_limit.os, "getloadavg", lambda: (1e6, 0.0, 0.0))
    assert (TimeLimit(None).for_call(), TimeLimit(2).for_call()) == (120, 2)


@pytest.mark.parametrize(("parameters", "status"), [("x", 2), ("tensor, bits", 0)])
def test_an_imported_namesake_is_said_to_be_one(check, write, parameters, status):
    write("helpers.py", f"def pack({parameters}): ...")
    done = check(f"from helpers import pack{NBYTES}", "-k", "size/bool1/n3")
    assert done.status == status
    assert "`pack` is imported from `helpers`, and has the name of an operation" in done.output


def test_a_crash_does_not_quote_an_earlier_call(check):
    source = """
        import os
        def nbytes(dtype, count):
            print("of an earlier call") if count != 3 else os.abort()
            return (count + 7) // 8
        """
    [result] = check(source, "-k", "size/bool1/counts").report["results"]
    assert result["detail"] == "it was killed by SIGABRT"


HELPERS = """
def rescale(x, factor): ...
def elementwise(function, a, b): ...
def load_tensor(path): ...

def nbytes(dtype, count):
    if dtype != "bool1":
        raise NotImplementedError
    return (count + 7) // 8
"""


def test_an_old_adapters_helper_is_not_taken_for_a_later_operation(cli, write):
    run = cli("check", write("old.py", HELPERS), report=True)
    assert run.status == 0
    assert sum("is not checked, as the operation" in note for note in run.report["notes"]) == 3


def test_a_later_operation_that_lacks_an_argument_is_still_an_error(cli, write):
    run = cli("check", write("new.py", "def ggml_matmul(dtype, reals): ..."))
    assert run.status == 2
    assert "must take (dtype, reals, data)" in run.output
