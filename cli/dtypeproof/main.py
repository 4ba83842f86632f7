"""The `dtypeproof` command: exit 0 if it conforms, 1 if not, and 2 if there is no verdict."""

import functools
import importlib
import pkgutil
import signal
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer

from dtype_conformance.reports.text import line
from dtype_spec.errors import NoVerdictError
from dtypeproof import commands
from dtypeproof.output import stderr

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"dtypeproof {version('dtypeproof')}")
        raise typer.Exit


@app.callback()
def _root(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Check an implementation of tensor dtypes against a mutation-tested spec, bit for bit.

    Exit status: 0 it conforms, 1 it does not, 2 no verdict.
    """


def _without_traceback(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except (NoVerdictError, KeyboardInterrupt) as error:
            line(
                stderr, ("error: ", "bold red"), str(error) or "interrupted, so there is no verdict"
            )
            raise typer.Exit(2) from None

    return guarded


for _module in pkgutil.iter_modules(commands.__path__):
    _run = importlib.import_module(f"{commands.__name__}.{_module.name}").run
    app.command(_module.name)(_without_traceback(_run))


def main() -> None:
    # A CI job that is cancelled gets the same clean end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="dtypeproof")
