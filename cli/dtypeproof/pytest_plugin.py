"""`pytest --dtypeproof TARGET`: one test for each check.

Every pytest run in this environment loads this module, so it imports nothing until it is asked to.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("dtypeproof", "dtype conformance, as `dtypeproof check`").addoption
    add("--dtypeproof", metavar="TARGET", help="Add a test for each check of this target.")
    add("--dtypeproof-command", metavar="COMMAND", help="The same, of a program.")
    add("--dtypeproof-profile", metavar="NAME", help="The standard to follow.")
    add("--dtypeproof-baseline", metavar="FILE", type=Path, help="Fail only on a change from it.")
    add("--dtypeproof-spec", metavar="DIR", type=Path, action="append", help="Add your own rules.")
    add("--dtypeproof-python", metavar="PATH", type=Path, help="Run the adapter under this Python.")
    add("--dtypeproof-timeout", metavar="SECONDS", type=float, help="The time for one call.")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.dtypeproof is not None or config.option.dtypeproof_command is not None:
        from dtypeproof.pytest_checks import ChecksPlugin

        config.pluginmanager.register(ChecksPlugin())
