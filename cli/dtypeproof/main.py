"""The `dtypeproof` command: exit 0 if it conforms, 1 if not, and 2 if there is no verdict.

Only the command that is asked for is imported, so that `--help` waits for no library.
"""

import ast
import functools
import importlib
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from dtype_spec.errors import NoVerdictError

_COMMANDS = Path(__file__).parent / "commands"


def main() -> None:
    if sys.platform == "win32":
        typer.echo("error: dtypeproof needs Linux or macOS, so on Windows run it in WSL", err=True)
        sys.exit(2)
    # A CI job that is cancelled, or a terminal that is closed, gets the same clean end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    asked = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    for path in sorted(_COMMANDS.glob("[a-z]*.py")):
        run, settings = lambda: None, None
        if path.stem == asked:
            module = importlib.import_module(f"dtypeproof.commands.{asked}")
            run, settings = module.run, getattr(module, "CONTEXT_SETTINGS", None)
        command = app.command(path.stem, short_help=_summary(path), context_settings=settings)
        command(_without_traceback(run))
    app(prog_name="dtypeproof")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"dtypeproof {version('dtypeproof')}")
        raise typer.Exit


def _root(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Check an implementation of tensor dtypes against a mutation-tested spec, bit for bit.

    \b
    dtypeproof check numpy            check a library that has a built-in adapter
    dtypeproof init --help            start an adapter for your own
    dtypeproof explain bf16 1.003     see what a number becomes, and why

    Exit status: 0 it conforms, 1 it does not, 2 no verdict.
    """


def _summary(path: Path) -> str:
    """The first line of the docstring of the module's `run`."""
    body = ast.parse(path.read_bytes()).body
    (run,) = (node for node in body if isinstance(node, ast.FunctionDef) and node.name == "run")
    return (ast.get_docstring(run) or "").partition("\n")[0]


def _without_traceback(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        from dtype_conformance.reports.text import line
        from dtypeproof.output import stderr, write_errors

        write_errors.clear()
        status, errors = 0, []
        try:
            command(**options)
        except typer.Exit as end:
            status = end.exit_code
        except (NoVerdictError, KeyboardInterrupt) as error:
            status, errors = 2, [str(error) or "interrupted, so there is no verdict"]
        for message in [*write_errors, *errors]:
            line(stderr, ("error: ", "bold red"), message)
        # A failure stands without its report. A pass whose report is missing must be noticed.
        raise typer.Exit(2 if write_errors and status == 0 else status)

    return guarded
