"""The self-test allows what the judge allows, and no more."""

import re
from pathlib import Path

import pytest

from manual import ROOT, shell

E5M2 = Path(__file__).parent / "e5m2.c"
TINY = list((ROOT / "examples/tiny_tensor").glob("*.c"))


@pytest.mark.parametrize(
    ("flags", "conforms"),
    [
        (["-DSATURATES=0"], True),
        (["-DSATURATES=1"], True),
        (["-DSATURATES=code>>15"], False),
        (["-DSATURATES=0", "-DHALF=0x80"], False),
        (["-DTOLD", "-DSATURATES=*dtp_cast_overflow=='s'"], True),
        (["-DTOLD", "-DSATURATES=1"], False),
    ],
)
def test_a_permitted_convention_passes_if_it_is_kept_to(cc, check, self_test, flags, conforms):
    pattern = "float8_e5m2/from-float16"
    results = check(cc("e5m2.so", E5M2, *flags), pattern).values()
    done = self_test(pattern, E5M2, *flags, profile="standard", grids=True)
    assert any(result.is_failure for result in results) != conforms
    assert done.returncode == (0 if conforms else 1), done.stdout


OWN_SPEC = r"""
version = 1
[profile.own]
text = "Ours."
[[profile.own.convention]]
overflow = ["nonsaturate", "saturate"]
[rule.own]
text = "*/ \"); #error \\"
source = "Us"
profiles = ["own"]
[case."own/text"]
rule = "own"
calls = [{ op = "print_tensor", dtype = "bool1", shape = [0], data = "", expect = "\"*/ $x ??/\n" }]
[grid."own/neighbours"]
rule = "own"
op = "cast"
family = "boundaries"
inputs = ["inexact", "tie"]
args = { source = "float16", target = "float8_e5m2" }
either = [{ rounding = "toward-zero" }]
[grid."own/too-large"]
rule = "own"
op = "cast"
family = "boundaries"
inputs = ["overflow", "near-overflow"]
args = { source = "float16", target = "float8_e5m2" }
[grid."own/infinite"]
rule = "own"
op = "cast"
family = "boundaries"
inputs = ["infinity"]
args = { source = "float16", target = "float8_e5m2" }
"""


@pytest.fixture
def own_self_test(write, cli, cc, tmp_path):
    def run(*flags):
        spec = write("own.toml", OWN_SPEC)
        cli("export", "--spec", spec, "--profile", "own", "--grids", "--c", "own.c")
        cc("own", tmp_path / "own.c", E5M2, *flags)
        return shell("./own", tmp_path).stdout

    return run


def test_each_element_may_follow_either_and_text_stays_text(own_self_test):
    either = "-DHALF=(i%2||magnitude>0x7B00?0x7F+(magnitude>>8&1):0)"
    assert "3 passed, 0 failed, 1 unsupported" in own_self_test("-DSATURATES=0", either)
    assert "FAILED own/neighbours" in own_self_test("-DSATURATES=0", "-DHALF=0xFF")


def test_a_convention_is_remembered_from_check_to_check(own_self_test):
    """Each check alone is right by some convention, but no one convention explains both."""
    output = own_self_test("-DSATURATES=magnitude==0x7C00")
    assert "FAILED own/infinite" in output
    assert "2 passed, 1 failed" in output


def test_with_no_shim_nothing_is_checked(self_test):
    done = self_test("size/")
    assert done.returncode == 2
    assert "nothing was checked" in done.stdout


def test_an_exit_that_is_not_intercepted_is_no_verdict(self_test):
    done = self_test("odt/bool-only/get", *TINY, wrap_exit=False)
    assert done.returncode == 2
    assert "during odt/bool-only/get. Compile it with -Dexit=" in done.stdout


def test_it_prints_the_size_that_export_gave(cli, cc, tmp_path):
    sizes = re.findall(r"([\d,]+) bytes", cli("export", "--c", "selftest.c").output)
    cc("selftest", tmp_path / "selftest.c")
    printed = re.findall(r"(\d+) bytes", shell("./selftest", tmp_path).stdout)
    assert [size.replace(",", "") for size in sizes] == printed
    assert len(printed) == 2


@pytest.fixture
def faulty_tiny(write):
    """The sources of tiny, with one line changed."""

    def sources(old, new):
        source = (ROOT / "examples/tiny_tensor/tiny.c").read_text()
        assert source.count(old) == 1
        return write("faulty.c", source.replace(old, new)), ROOT / "examples/tiny_tensor/shim.c"

    return sources


ONLY_ZEROS = "tiny_quantize(to->type, real));", "0);"


def test_a_conversion_that_writes_only_zeros_fails_both_ways(cc, check, self_test, faulty_tiny):
    sources = faulty_tiny(*ONLY_ZEROS)
    results = check(cc("zeros.so", *sources), "odt/convert/").values()
    done = self_test("odt/convert/", *sources)
    assert done.returncode == 1
    failed = set(re.findall(r"FAILED (\S+),", done.stdout))
    assert set() < failed <= {result.id for result in results if result.is_failure}
    assert self_test("odt/convert/", *TINY).returncode == 0


def test_the_last_line_names_the_check_that_crashed(cli, cc, tmp_path, faulty_tiny):
    cli("export", "--profile", "odt", "-k", "size/sym3/", "--c", "selftest.c")
    cc(
        "selftest",
        tmp_path / "selftest.c",
        *faulty_tiny("    size_t rest =", "abort();size_t rest ="),
    )
    lines = shell("exec ./selftest", tmp_path).stdout.splitlines()
    assert lines[-1].startswith("running size/sym3/")


def test_a_baseline_accepts_known_failures_and_no_change(cli, cc, tmp_path, faulty_tiny):
    def status(sources):
        cc("selftest", tmp_path / "selftest.c", "-Dexit=dtp_selftest_exit", *sources)
        return shell("./selftest", tmp_path).returncode

    checks = "--profile", "odt", "-k", "odt/convert/", "--baseline", "known.toml"
    cli("check", cc("zeros.so", *faulty_tiny(*ONLY_ZEROS)), *checks, "--update-baseline")
    assert cli("export", *checks, "--c", "selftest.c").status == 0
    assert status(faulty_tiny(*ONLY_ZEROS)) == 0
    assert status(TINY) == 1  # a known failure now passes
    assert (
        status(faulty_tiny("convert_element(to, from, i);", "convert_element(to, from, 0);")) == 1
    )
