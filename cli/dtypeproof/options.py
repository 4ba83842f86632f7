"""The arguments and options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from dtype_conformance.targets.target import Target

_Function = TypeVar("_Function", bound=Callable[..., Any])

TARGET_HELP = "TARGET is a built-in adapter's name, a .py file or a shared library."


def file(
    flag: str, help: str, name: str = "", metavar: str = "FILE", multiple: bool = False
) -> Callable[[_Function], _Function]:
    """Unless it is given a name, `--json FILE` arrives as `json_path`."""
    path = click.Path(path_type=Path, readable=False)
    name = name or f"{flag[2:]}_path"
    return click.option(flag, name, metavar=metavar, type=path, multiple=multiple, help=help)


def patterns(flag: str, name: str, help: str) -> Callable[[_Function], _Function]:
    return click.option(flag, name, metavar="PATTERN", multiple=True, help=f"{help} Repeatable.")


target = click.argument("name", metavar="[TARGET]", required=False)
command = click.option(
    "--command", metavar="COMMAND", help="Check a program that speaks the protocol."
)
profile = click.option(
    "--profile",
    metavar="NAME",
    help="The standard to follow. [default: the adapter's, or standard]",
)
pattern = patterns("-k", "pattern", "Only this operation, or ids with this text; * is any text.")
spec = file(
    "--spec",
    "Add your own rules, cases and profiles.",
    name="spec_paths",
    metavar="DIR",
    multiple=True,
)
python = file(
    "--python",
    "Run the adapter under this Python, which needs only NumPy.",
    name="python",
    metavar="PATH",
)
timeout = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0.1, 3600),
    help="The time for one call. [default: 30]",
)
json = file("--json", "Write the report as JSON.")
html = file("--html", "Write the report as one HTML page.")


def rerun_command(target: Target, profile: str | None, spec_paths: Sequence[Path]) -> list[str]:
    """The words that rerun a check when `-k` is added."""
    words = [
        "dtypeproof",
        "check",
        *(["--command"] if target.kind == "command" else []),
        target.name,
    ]
    flags = [
        ("--profile", profile),
        ("--python", target.python),
        *(("--spec", p) for p in spec_paths),
    ]
    return words + [str(word) for flag, value in flags if value for word in (flag, value)]
