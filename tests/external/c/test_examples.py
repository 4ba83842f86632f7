"""Each row of the table of examples in docs/c.md, and that page's walk from red to green."""

import json
import re

import pytest

from manual import ROOT, shell, snippets

COMMANDS = dict(
    re.findall(r"^\| `\w+/` \| `(\w+)` \| `(.+?)` \|", (ROOT / "docs/c.md").read_text(), re.M)
)


@pytest.fixture
def example(make, tmp_path):
    """The exit status and the report of an example's documented command."""

    def run(name, options=""):
        path = tmp_path / "report.json"
        done = shell(f"{COMMANDS[name]} {options} --json '{path}'", make(name))
        assert done.returncode != 2, done.stdout
        return done.returncode, json.loads(path.read_text())

    return run


def having(report, verdict, key):
    return {result[key] for result in report["results"] if result["verdict"] == verdict}


def test_the_walk_is_green_red_and_green(tmp_path):
    runs = [shell(script, tmp_path) for script in snippets("c.md", "sh")]
    assert [run.returncode for run in runs] == [0, 1, 0, 0]
    assert snippets("c.md", "text")[0].strip() in runs[1].stdout


def test_tiny_passes_and_its_exits_are_refusals(example):
    status, report = example("tiny")
    assert (status, report["profile"]) == (0, "odt")
    assert {"odt/code-range/sym3", "odt/fill-count/too-many"} <= having(report, "passed", "id")
    assert {"pack", "copy_tensor", "bool_set", "quantize"} <= having(report, "passed", "op")


def test_mxnet_passes_every_rule_of_its_own_profile(example):
    status, report = example("mshadow")
    assert status == 0
    verdicts = {r["verdict"] for r in report["results"] if r["rule"].startswith("mshadow/")}
    assert verdicts == {"passed"}
    assert "binary_op" in having(report, "passed", "op")


def test_mxnet_fails_the_standard_and_is_diagnosed(example, make, self_test, spec):
    status, report = example("mshadow", "--profile standard")
    assert status == 1
    assert {"cast/nearest-even", "cast/nan"} <= having(report, "failed", "rule")
    assert "truncates" in report["diagnoses"][0]["text"]
    library = "-Wl,--no-as-needed", make("mshadow") / "libmshadow.so"
    failed = re.findall(r"FAILED (\S+),", self_test(None, *library, profile="standard").stdout)
    assert set(failed) == having(report, "failed", "id") & spec.cases.keys()
    assert self_test("mshadow/", *library, profile="mshadow").stdout.endswith(
        " 0 failed, 0 unsupported\n"
    )


def test_eigen_fails_only_from_float64(example):
    status, report = example("eigen")
    assert status == 1
    assert {r["dtypes"][0] for r in report["results"] if r["verdict"] == "failed"} == {"float64"}
    assert "rounds twice" in report["diagnoses"][0]["text"]
    assert "cast/nearest-even/bfloat16/from-float32" in having(report, "passed", "id")
    for dtype_and_operator in "float16/multiply", "bfloat16/sqrt":
        assert f"arithmetic/nearest-even/{dtype_and_operator}" in having(report, "passed", "id")


def test_the_node_program_passes(example):
    status, report = example("node")
    assert status == 0
    assert "cast/nearest-even/float16/from-float64" in having(report, "passed", "id")


def test_arm_catches_the_wrap_that_the_host_cannot(make, check):
    folder = make("arm")
    on_host = check(folder / "libwraps.so", "size/huge")
    assert not [result for result in on_host.values() if result.is_failure]
    assert on_host["size/sym12/bits-past-32"].verdict == "passed"
    done = shell(COMMANDS["arm"], folder)
    assert done.returncode == 1
    assert "size/sym12/bits-past-32, call 1: out[0] should be 0x30000002" in done.stdout
    assert shell("qemu-arm tiny-arm", folder).returncode == 0


def test_the_commands_for_addresssanitizer_see_an_overrun_of_the_librarys_own(tmp_path):
    [commands] = snippets("c.md", "bash")
    assert shell(f"dtypeproof init c\n{commands}", tmp_path).returncode == 0
    overrun = "s|count / 8 + (count % 8 != 0)|((volatile char[2]){0})[count % 3] + &|"
    done = shell(f"sed -i '{overrun}' shim.c\n{commands}", tmp_path)
    assert (done.returncode, "status 99" in done.stdout) == (1, True)
