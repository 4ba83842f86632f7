"""The arguments and options that several commands share."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.targets import Target, find_target
from dtype_spec.dtypes import NAMES
from dtype_spec.errors import NoVerdictError, unknown
from dtypeproof.spellings import AMBIGUOUS, bare, spelled


def not_empty(value: str | None) -> str | None:
    """An unset variable in a script must not fall back on the default."""
    if value == "":
        raise typer.BadParameter("it is empty")
    return value


TargetArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="TARGET",
        help="A built-in adapter's name, a .py file or a shared library. [default: reference]",
    ),
]
CommandOption = Annotated[
    str | None,
    typer.Option("--command", metavar="COMMAND", help="Check a program that speaks the protocol."),
]
HtmlOption = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write the report as one HTML page.")
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        metavar="NAME",
        callback=not_empty,
        help="The standard to follow. [default: the adapter's, or standard]",
    ),
]
PatternOption = Annotated[
    list[str] | None,
    typer.Option(
        "-k", metavar="PATTERN", help="Only the ids that hold this text; * is any text. Repeatable."
    ),
]
SpecOption = Annotated[
    list[Path] | None,
    typer.Option("--spec", metavar="DIR", help="Add your own rules, cases and profiles."),
]
PythonOption = Annotated[
    Path | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="Run the adapter under this Python, which needs only NumPy.",
    ),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        min=0.1,
        max=3600,
        help="The time for one call. [default: 30]",
    ),
]
JsonOption = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the report as JSON.")
]


def dtype_name(text: str) -> str:
    """The dtype that a user means, in any common spelling."""
    if name := spelled(text):
        return name
    if bare(text) in AMBIGUOUS:
        raise NoVerdictError(f"{text!r} is ambiguous: say {AMBIGUOUS[bare(text)]}")
    raise NoVerdictError(unknown("dtype", text, NAMES) + " `dtypeproof list dtypes` shows all.")


def chosen_target(target: str | None, command: str | None, python: Path | None) -> Target:
    """What TARGET, --command and --python name together."""
    if command is None:
        return find_target("reference" if target is None else target, python)
    if target is not None or python:
        raise NoVerdictError("--command takes the place of TARGET and --python: give only one")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise NoVerdictError(f"--command cannot be split into words: {error}") from None
    if not words:
        raise NoVerdictError("--command is empty")
    return Target(command, tuple(words))


def command_line(*words: str | None, **flags: object) -> list[str]:
    """The words of a `dtypeproof` command. None is left out, and a list repeats its flag."""
    line = ["dtypeproof", *filter(None, words)]
    for flag, value in flags.items():
        for item in value if isinstance(value, list) else [value]:
            line += [] if item is None else [f"--{flag}", str(item)]
    return line
