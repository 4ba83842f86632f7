"""The checks as pytest items. Each pytest process has one child for all of them."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from dtype_conformance.baseline import read_baseline
from dtype_conformance.checks import Check, require_matches, select_checks
from dtype_conformance.implementation import Implementation
from dtype_conformance.patterns import matches
from dtype_conformance.report import Report, RuleText
from dtype_conformance.reports.standing import Standing, failure_text, standing
from dtype_conformance.reports.text import printable
from dtype_conformance.run import never_called
from dtype_conformance.runner import GivenUpError, Runner
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile, load_spec
from dtypeproof.options import chosen_target, command_line
from dtypeproof.spellings import respelled

_ROOT = "dtypeproof"
_NOTE = "dtypeproof note"


class ChecksPlugin:
    def __init__(self) -> None:
        self._skipped: set[bool] = set()
        self._notes: dict[str, None] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.Session):
            report.result.append(_Checks.from_parent(collector, name=_ROOT, nodeid=_ROOT))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        """A required check is run even if `-k` leaves it out."""
        required = [item for item in items if isinstance(item, _Item) and item.is_required]
        yield
        kept = set(items)
        items += [item for item in required if item not in kept]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{_ROOT}::"):
            self._skipped.add(report.skipped and not hasattr(report, "wasxfail"))
            # Under xdist, a test's report is all that reaches the controller.
            self._notes |= {str(note): None for key, note in report.user_properties if key == _NOTE}

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in self._notes:
            terminalreporter.write_line(f"{_NOTE}: {note}")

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
        for check in checks:
            yield _Item.from_parent(self, name=check.id, checks=self, check=check)

    def _load(self) -> list[Check]:
        option = self.config.option
        command, python = option.dtypeproof_command, option.dtypeproof_python
        path, timeout = option.dtypeproof_baseline, option.dtypeproof_timeout
        if timeout is not None and not timeout > 0:
            raise NoVerdictError("--dtypeproof-timeout must be positive")
        if option.dtypeproof_profile == "":
            raise NoVerdictError("--dtypeproof-profile is empty")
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
        checks = select_checks(spec, profile)
        self.required = respelled(option.dtypeproof_require, [check.id for check in checks])
        require_matches(spec, profile, checks, self.required, "--dtypeproof-require")
        self.notes = list(implementation.notes.values())
        self.notes += never_called(implementation, profile, checks)
        if self._baseline:
            self.notes += self._baseline.dropped_note(check.id for check in checks)
        return checks

    def run(self, check: Check, is_required: bool) -> Standing:
        try:
            result = self._runner.run(check).result
        except GivenUpError as reason:
            return Standing("error", printable(f"not run, as {reason}"))
        how = standing(result, self._baseline, is_required)
        if result.is_failure and how.kind != "known":
            text = failure_text(self._report, result, self._rerun)
            return how._replace(message=f"{printable(how.message)}\n\n{text}")
        return how._replace(message=printable(how.message))


class _Item(pytest.Item):
    def __init__(self, *, checks: _Checks, check: Check, **node: Any) -> None:
        super().__init__(**node)
        self._checks, self._check = checks, check
        self.extra_keyword_matches.update([check.rule_id])
        self.is_required = any(matches(text, check.id, check.rule_id) for text in checks.required)

    def runtest(self) -> None:
        while self._checks.notes:
            self.user_properties.append((_NOTE, printable(self._checks.notes.pop(0))))
        try:
            how = self._checks.run(self._check, self.is_required)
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
