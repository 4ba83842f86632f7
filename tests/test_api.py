"""`dtypeproof.check`, as a user's own test or notebook calls it."""

import os
import subprocess
import sys
from types import ModuleType, SimpleNamespace

import pytest

import dtypeproof
from dtype_mutations import diagnosis
from in_process_cli import invoke
from manual import ROOT

FLOORED = ROOT / "examples" / "floored_size.py"


class Masks:
    def __init__(self, spare):
        self.spare = spare

    def nbytes(self, dtype, count):
        if dtype != "bool1":
            raise NotImplementedError
        return (count + self.spare) // 8


def test_an_object_is_checked_here_and_the_report_says_so():
    report = dtypeproof.check(Masks(7), pattern="size/bool1")
    assert (report.ok, report.summary["failed"], report.findings) == (True, 0, [])
    assert "not isolated" in repr(report)


def test_a_module_and_a_closure_are_targets():
    module = ModuleType("in_a_notebook")
    module.nbytes = lambda dtype, count: Masks(0).nbytes(dtype, count)
    report = dtypeproof.check(module, pattern="size/bool1")
    [finding] = report.findings
    assert (report.ok, finding.severity) == (False, "wrong")
    assert finding.title in repr(report)


@pytest.mark.parametrize("target", [FLOORED, str(FLOORED)])
def test_a_path_is_checked_in_a_child(target):
    report = dtypeproof.check(target, pattern=["size/bool1", "size/sym3"])
    assert [finding.fault for finding in report.findings] == ["size/floors"]
    assert not report.notes


def test_a_name_and_a_profile():
    report = dtypeproof.check("NumPy", "arrow", "pack/bool1")
    assert (report.ok, report.profile) == (True, "arrow")


def test_nothing_checked_is_not_ok():
    assert not dtypeproof.check(Masks(7), pattern="cast/exact/int32").ok


def test_a_required_check_that_is_unsupported_is_not_ok():
    assert not dtypeproof.check(Masks(7), pattern="size/bool1/n3", require="size/sym3/n10").ok


def test_an_exit_does_not_end_the_caller():
    exiting = SimpleNamespace(nbytes=lambda dtype, count: sys.exit(0))
    report = dtypeproof.check(exiting, pattern="size/bool1/n3")
    assert [finding.severity for finding in report.findings] == ["crash"]


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        (None, {}, "offers no operation"),
        (object(), {}, "offers no operation"),
        ("", {}, "empty"),
        ("nunpy", {}, "Did you mean"),
        (Masks(7), {"profile": "onxx"}, "Did you mean"),
        (Masks(7), {"pattern": "no-such-check"}, "no check that matches"),
        (Masks(7), {"timeout": 1}, "a name or a path"),
    ],
)
def test_a_slip_gives_no_verdict(target, options, cause):
    with pytest.raises(dtypeproof.NoVerdictError, match=cause):
        dtypeproof.check(target, **options)


def test_a_diagnosis_that_breaks_does_not_cost_the_verdict(monkeypatch):
    monkeypatch.setattr(diagnosis, "diagnose", lambda *_: 1 / 0)
    report = dtypeproof.check(Masks(0), pattern="size/bool1/n")
    failed = {result.id for result in report.results if result.is_failure}
    assert failed == {check for finding in report.findings for check in finding.checks} != set()
    assert any("were not diagnosed" in note for note in report.notes)


def test_our_own_exception_is_no_verdict(monkeypatch):
    monkeypatch.setattr("dtype_conformance.session.judge", lambda *_: {}["our bug"])
    done = invoke("check", "-k", "size/bool1/n3")
    assert done.exit_code == 2
    assert "dtypeproof itself failed, so there is no verdict: KeyError('our bug')" in done.output


def test_an_open_rule_may_observe_the_rounding_of_a_view(write):
    own = """
        version = 1
        [rule."own/view"]
        text = "How a view rounds."
        source = "This test"
        open = true
        observes = "rounding"
        [case."own/view/tie"]
        rule = "own/view"
        [[case."own/view/tie".calls]]
        op = "cast_view"
        source = "float32"
        target = "int32"
        memory = [1.5, -1.75]
        shape = [2]
        strides = [1]
        start = 0
        """
    [result] = dtypeproof.check("numpy", pattern="own/view", spec=write("own.toml", own)).results
    assert result.detail == "rounding: toward zero"


def test_a_failed_assert_shows_the_example_under_pytest(write, tmp_path):
    source = """
        import dtypeproof

        class Masks:
            def nbytes(self, dtype, count):
                return count // 8

        def test_masks():
            report = dtypeproof.check(Masks(), pattern="size/bool1/n3")
            assert report.ok, report
        """
    command = [sys.executable, "-m", "pytest", "-p", "dtypeproof.pytest_plugin"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    write("test_masks.py", source)
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    _, _, whole = done.stdout.partition("dtypeproof's report")
    assert "dtype=bool1, count=3" in whole
    assert "usual fix" in whole
