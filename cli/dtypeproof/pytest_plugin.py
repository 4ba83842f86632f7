"""`pytest --dtypeproof TARGET`: one test for each check.

Every pytest run in this environment loads this module, so it imports nothing until it is asked to.
"""

# Before pytest 7, the names in the annotations do not exist.
from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

# The characters at the start of a value that are still there when pytest has shortened it.
_KEPT_BY_PYTEST = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("dtypeproof", "dtype conformance, as `dtypeproof check`").addoption
    add("--dtypeproof", metavar="TARGET", action="append", help="Add a test for each check.")
    add("--dtypeproof-command", metavar="COMMAND", action="append", help="The same, of a program.")
    add("--dtypeproof-profile", metavar="NAME", help="The standard to follow.")
    add("--dtypeproof-baseline", metavar="FILE", type=Path, help="Fail only on a change from it.")
    add("--dtypeproof-require", metavar="PATTERN", action="append", help="These must be judged.")
    add("--dtypeproof-spec", metavar="DIR", type=Path, action="append", help="Add your own rules.")
    add("--dtypeproof-python", metavar="PATH", type=Path, help="Run the adapter under this Python.")
    add("--dtypeproof-timeout", metavar="SECONDS", type=float, help="The time for one call.")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Pytest cuts the middle out of a long `assert report.ok, report`, so show the whole report."""
    shown = (yield).get_result().longrepr
    reports = sys.modules.get("dtype_conformance.reports.report")
    if not (reports and call.excinfo and hasattr(shown, "addsection")):
        return
    if not call.excinfo.errisinstance(AssertionError):
        return
    *_, (frame, _) = traceback.walk_tb(call.excinfo.tb)
    message = str(call.excinfo.value)
    # Its rewritten `assert` keeps each part of the expression in a local variable.
    values = [*frame.f_locals.values(), *frame.f_globals.values()]
    texts = [repr(value) for value in values if type(value) is reports.Report]
    for text in dict.fromkeys(texts):
        if text.partition("\n")[0][:_KEPT_BY_PYTEST] in message:
            shown.addsection("dtypeproof's report", text)


def pytest_configure(config: pytest.Config) -> None:
    given = [
        "--" + name.replace("_", "-")
        for name, value in vars(config.option).items()
        if name.startswith("dtypeproof") and value is not None
    ]
    if not given:
        return
    if "--dtypeproof" not in given and "--dtypeproof-command" not in given:
        raise pytest.UsageError(f"{given[0]} needs --dtypeproof TARGET or --dtypeproof-command")
    if os.name != "posix":
        raise pytest.UsageError("dtypeproof needs a POSIX system, so it does not run on Windows")
    if int(pytest.__version__.partition(".")[0]) < 7:
        raise pytest.UsageError(f"{given[0]} needs pytest 7 or later")
    names, commands = config.getoption("--dtypeproof"), config.getoption("--dtypeproof-command")
    targets: list[tuple[str | None, str | None]] = [(name, None) for name in names or ()]
    targets += [(None, words) for words in commands or ()]
    if len(set(targets)) > 1 and "--dtypeproof-baseline" in given:
        raise pytest.UsageError("--dtypeproof-baseline is for one target, and several are given")
    from dtypeproof.pytest_checks import ChecksPlugin

    config.pluginmanager.register(ChecksPlugin(list(dict.fromkeys(targets))))
