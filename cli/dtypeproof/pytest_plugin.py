"""`pytest --dtypeproof TARGET`: one test for each check.

Every pytest run in this environment loads this module, so it imports nothing until it is asked to.
"""

# Before pytest 7, the names in the annotations do not exist.
from __future__ import annotations

import os
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("dtypeproof", "dtype conformance, as `dtypeproof check`").addoption
    add(
        "--dtypeproof", metavar="TARGET", action="append", help="Add a test for each of its checks."
    )
    add("--dtypeproof-command", metavar="COMMAND", action="append", help="The same, of a program.")
    add("--dtypeproof-profile", metavar="NAME", help="The standard to follow.")
    add("--dtypeproof-baseline", metavar="FILE", type=Path, help="Fail only on a change from it.")
    add("--dtypeproof-require", metavar="PATTERN", action="append", help="These must be judged.")
    add("--dtypeproof-spec", metavar="DIR", type=Path, action="append", help="Add your own rules.")
    add("--dtypeproof-python", metavar="PATH", type=Path, help="Run the adapter under this Python.")
    add("--dtypeproof-timeout", metavar="SECONDS", type=float, help="The time for one call.")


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
