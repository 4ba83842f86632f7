"""The checks as pytest items. Each pytest process has one child for all of them."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from dtype_conformance.baseline import read_baseline
from dtype_conformance.checks import Check, select_checks
from dtype_conformance.implementation import Implementation
from dtype_conformance.report import Report, RuleText
from dtype_conformance.reports.standing import Standing, baseline_message, failure_text, standing
from dtype_conformance.reports.text import printable
from dtype_conformance.runner import Runner
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtypeproof.options import chosen_target, command_line

_ROOT = "dtypeproof"


class ChecksPlugin:
    def __init__(self) -> None:
        self._skipped: set[bool] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result.append(_Checks.from_parent(collector, name=_ROOT, nodeid=_ROOT))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{_ROOT}::"):
            self._skipped.add(report.skipped and not hasattr(report, "wasxfail"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A run of nothing but skips would be green. Under xdist, only the controller can tell."""
        is_worker = hasattr(session.config, "workerinput")
        if self._skipped == {True} and not is_worker and not session.exitstatus:
            pytest.exit("nothing was checked: the target can answer none of these checks", 2)


class _Checks(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            checks = self._load()
        except NoVerdictError as error:
            raise self.CollectError(printable(str(error))) from None
        # A check that the baseline lists and the spec has lost is a test too, which fails.
        listed = {*self._baseline.known, *self._baseline.passing} if self._baseline else set()
        for name in [*checks, *sorted(listed - checks.keys())]:
            yield _Item.from_parent(self, name=name, checks=self, check=checks.get(name))

    def _load(self) -> dict[str, Check]:
        option = self.config.option
        command, python = option.dtypeproof_command, option.dtypeproof_python
        path, timeout = option.dtypeproof_baseline, option.dtypeproof_timeout
        if timeout is not None and not timeout > 0:
            raise NoVerdictError("--dtypeproof-timeout must be positive")
        self._baseline = read_baseline(path) if path else None
        spec = load_spec(option.dtypeproof_spec or ())
        implementation = Implementation(chosen_target(option.dtypeproof, command, python), timeout)
        self.config.add_cleanup(implementation.stop)
        implementation.load()
        name = option.dtypeproof_profile or implementation.greeting.profile or "standard"
        profile = find_profile(spec, name)
        if self._baseline:
            self._baseline.require_profile(profile.name, path)
        self._runner = Runner(implementation, profile)
        # Only the rules' texts are read from it, when a failure is worded.
        self._report = Report(
            target=implementation.target.name,
            library=implementation.greeting.library,
            profile=profile.name,
            environment={},
            summary={},
            conventions={},
            notes=[],
            not_run=[],
            diagnoses=[],
            rules={name: RuleText(rule.text, rule.source) for name, rule in spec.rules.items()},
            results=[],
        )
        self._rerun = command_line(
            "check",
            option.dtypeproof,
            command=command,
            profile=option.dtypeproof_profile,
            python=python,
            spec=option.dtypeproof_spec,
        )
        if not (checks := select_checks(spec, profile)):
            raise NoVerdictError(f"profile {profile.name} has no check")
        return {check.id: check for check in checks}

    def run(self, check: Check | None) -> Standing:
        if check is None:
            return Standing("failure", baseline_message("listed, but no longer a check"))
        if reason := self._runner.why_given_up(check):
            return Standing("error", f"not run, as {reason}")
        result = self._runner.run(check).result
        how = standing(result, self._baseline)
        if result.is_failure and how.kind != "known":
            text = failure_text(self._report, result, self._rerun)
            return how._replace(message=f"{printable(how.message)}\n\n{text}")
        return how._replace(message=printable(how.message))


class _Item(pytest.Item):
    def __init__(self, *, checks: _Checks, check: Check | None, **node: Any) -> None:
        super().__init__(**node)
        self._checks, self._check = checks, check
        self.extra_keyword_matches.update([check.rule_id] if check else [])

    def runtest(self) -> None:
        try:
            how = self._checks.run(self._check)
        except NoVerdictError as error:
            how = Standing("error", printable(str(error)))
        if how.kind == "skipped":
            pytest.skip(how.message)
        if how.kind == "known":
            pytest.xfail(how.message)
        if how.kind != "passed":
            raise _CheckFailedError(how.message)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _CheckFailedError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class _CheckFailedError(Exception):
    pass
