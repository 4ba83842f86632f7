import copy
from xml.etree import ElementTree

import pytest

from dtype_conformance.judging.baseline import Baseline, Known
from dtype_conformance.reports.junit import junit_text
from dtype_conformance.session import Session
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target

ADAPTER = r"""
import os
LIBRARY = "<b>&\x00\x1b"
def nbytes(dtype, count):
    if count == 3:
        raise RuntimeError("]]><failure/>\x00\ufffe")
    if count == 8:
        os.abort()
    if count == 9:
        raise NotImplementedError
    return (count + 7) // 8
"""
FAILS, CRASHES, LACKS, PASSES = (f"size/bool1/n{count}" for count in (3, 8, 9, 17))


@pytest.fixture(scope="module")
def report(spec, tmp_path_factory):
    path = tmp_path_factory.mktemp("junit") / "adapter.py"
    path.write_text(ADAPTER)
    with Process(find_target(str(path))) as implementation:
        return Session(implementation, spec).report("size/bool1/n")


def held_to(baseline, report):
    marked = copy.deepcopy(report)
    for result in marked.results:
        baseline.mark(result)
    return marked


def tags(text):
    return {
        case.get("name"): "".join(child.tag for child in case)
        for case in ElementTree.fromstring(text).iter("testcase")
    }


def test_each_verdict_has_its_element_and_text_stays_text(report):
    text = junit_text(report, ["dtypeproof", "check"])
    assert tags(text) == {FAILS: "failure", CRASHES: "error", LACKS: "skipped", PASSES: ""}
    suite = ElementTree.fromstring(text)[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("4111")
    failure = suite.find("testcase/failure")
    assert "]]><failure/>" in failure.get("message")
    assert f"dtypeproof check -k {FAILS}" in failure.text


def test_a_baseline_excuses_known_failures_and_nothing_else(report):
    baseline = Baseline("standard", {FAILS: Known("soon"), PASSES: Known()}, {LACKS, "gone"})
    assert tags(junit_text(held_to(baseline, report))) == {
        FAILS: "skipped",
        CRASHES: "error",
        LACKS: "failure",
        PASSES: "failure",
    }


def test_a_run_that_checked_nothing_is_an_error(cli, write, tmp_path):
    assert cli("check", write("a.py", ADAPTER), "-k", LACKS, "--junit", "out.xml").status == 2
    assert tags((tmp_path / "out.xml").read_text()) == {LACKS: "skipped", "verdict": "error"}


def test_the_failures_that_a_run_writes_to_its_baseline_are_known(cli, write, tmp_path):
    flags = "--baseline", "known.toml", "--update-baseline", "--junit", "out.xml"
    assert cli("check", write("a.py", ADAPTER), "-k", FAILS, *flags).status == 0
    assert tags((tmp_path / "out.xml").read_text()) == {FAILS: "skipped"}


def test_a_departure_from_the_baseline_has_a_text(report):
    baseline = Baseline("standard", {PASSES: Known()})
    suite = ElementTree.fromstring(junit_text(held_to(baseline, report)))[0]
    assert "now passes" in suite.find(f"testcase[@name='{PASSES}']/failure").text
