"""The checks as pytest items. Each pytest process has one child for each target."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from dtype_conformance.display.console import printable
from dtype_conformance.planning.checks import Check, required_by
from dtype_conformance.reports.run import RuleText
from dtype_conformance.reports.standing import Standing, failure_text, standing
from dtype_conformance.targets.asking import GivenUpError
from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError, own_fault
from dtypeproof.api import diagnose, opened
from dtypeproof.options import rerun_command

_ROOT = "dtypeproof"
_NOTE = "dtypeproof note"
# One test has the checks that are known only once the others have been answered or declined.
_MISSING_SHAPES = "missing-shapes"
# A test must end before the next is run, so each failure has a diagnosis of its own and a fresh
# process for its reproduction. Both are slow.
_MOST_DIAGNOSED = 10

# A target's name, or else its command.
_Named = tuple[str | None, str | None]


class ChecksPlugin:
    def __init__(self, targets: list[_Named]) -> None:
        self._targets = targets
        self._skipped: dict[str, set[bool]] = defaultdict(set)  # for each target's root
        self._notes: dict[str, None] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(collector, pytest.Session):
            for number, named in enumerate(self._targets, 1):
                root = _ROOT if number == 1 else f"{_ROOT}-{number}"
                report.result.append(
                    _Checks.from_parent(collector, name=root, nodeid=root, named=named)
                )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        """A required check is run even if `-k` leaves it out."""
        required = [item for item in items if isinstance(item, _Item) and item.is_required]
        yield
        kept = set(items)
        items += [item for item in required if item not in kept]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        root, _, _ = report.nodeid.partition("::")
        if report.when == "call" and re.fullmatch(rf"{_ROOT}(-\d+)?", root):
            self._skipped[root].add(report.skipped and not hasattr(report, "wasxfail"))
            # Under xdist, a test's report is all that reaches the controller.
            self._notes |= {str(note): None for key, note in report.user_properties if key == _NOTE}

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in self._notes:
            terminalreporter.write_line(f"{_NOTE}: {note}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A run of nothing but skips would be green. Under xdist, only the controller can tell."""
        is_worker = hasattr(session.config, "workerinput")
        if {True} in self._skipped.values() and not is_worker and not session.exitstatus:
            pytest.exit("nothing was checked: the target can answer none of these checks", 2)


class _Checks(pytest.Collector):
    def __init__(self, *, named: _Named, **node: Any) -> None:
        super().__init__(**node)
        self._named, self._failures = named, 0
        self._all: list[Check] = []

    def collect(self) -> Iterator[pytest.Item]:
        try:
            checks = self._load()
        except NoVerdictError as error:
            raise self.CollectError(printable(str(error))) from None
        for check in checks:
            yield _Item.from_parent(self, name=check.id, checks=self, check=check)
        self._all = checks
        yield _Item.from_parent(self, name=_MISSING_SHAPES, checks=self, check=None)

    def _load(self) -> list[Check]:
        def option(name: str) -> Any:
            return self.config.getoption(f"--dtypeproof{name}")

        target = find_target(*self._named, option("-python"), option("-timeout"))
        settings = option("-profile"), option("-spec") or ()
        stack = ExitStack()
        self.config.add_cleanup(stack.close)
        self.loaded = stack.enter_context(
            opened(target, *settings, option("-baseline"), option("-require"))
        )
        self._rerun = rerun_command(target, *settings)
        checks = self.loaded.checks()
        self.required = {
            check.id for text in self.loaded.required for check in required_by(text, checks)
        }
        self.notes = self.loaded.notes(checks)
        return checks

    def run_missing_shapes(self) -> Standing:
        standings = [self.run(check) for check in self.loaded.in_missing_shapes(self._all)]
        if red := [how for how in standings if how.kind not in ("passed", "known", "skipped")]:
            return Standing(red[0].kind, "\n\n".join(how.message for how in red))
        answered = (how for how in standings if how.kind != "skipped")
        return next(answered, Standing("skipped", "no shape is asked for with other dtypes"))

    def run(self, check: Check) -> Standing:
        try:
            outcome = self.loaded.attempt(check)
        except (GivenUpError, NoVerdictError) as reason:
            return Standing("error", printable(f"not run, as {reason}"))
        how = standing(outcome.result)
        message = printable(how.message)
        if outcome.result.is_failure and how.kind != "known":
            self._failures += 1
            is_early = self._failures <= _MOST_DIAGNOSED
            causes = self.loaded.causes([outcome], diagnose if is_early else None)
            findings = self.loaded.findings([outcome], causes, reproduces=is_early)
            rules = {check.rule_id: RuleText(check.rule.text, check.rule.source)}
            message += f"\n\n{failure_text(check.id, findings, rules, self._rerun)}"
        return how._replace(message=message)


class _Item(pytest.Item):
    def __init__(self, *, checks: _Checks, check: Check | None, **node: Any) -> None:
        super().__init__(**node)
        self._checks, self._check = checks, check
        self.extra_keyword_matches.update([check.rule_id] if check else [])
        self.is_required = self.name in checks.required

    def runtest(self) -> None:
        while self._checks.notes:
            self.user_properties.append((_NOTE, printable(self._checks.notes.pop(0))))
        try:
            how = (
                self._checks.run(self._check) if self._check else self._checks.run_missing_shapes()
            )
        except Exception as error:  # a failed test would accuse the implementation
            pytest.exit(own_fault(error), pytest.ExitCode.INTERNAL_ERROR)
        if how.kind == "skipped":
            pytest.skip(how.message)
        if how.kind == "known":
            pytest.xfail(how.message)
        if how.kind != "passed":
            pytest.fail(how.message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
