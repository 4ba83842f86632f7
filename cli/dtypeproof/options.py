"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        metavar="NAME",
        help="The standard to follow. [default: the adapter's, or standard]",
    ),
]
PatternOption = Annotated[
    str | None,
    typer.Option("-k", metavar="PATTERN", help="Only the ids that hold this text; * is any text."),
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
        help="The time for one call. [default: 10]",
    ),
]
JsonOption = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the report as JSON.")
]
