"""The `dtypeproof` command: exit 0 if it conforms, 1 if not, and 2 if there is no verdict.

Only the command that is asked for is imported, so that `--help` waits for no library.
"""

import atexit
import gc
import importlib
import signal
import sys
from typing import NoReturn

import click

from dtype_conformance import VERSION
from dtype_spec.errors import NoVerdictError, own_fault, unknown
from dtypeproof.output import stderr, write_errors
from dtypeproof.threads import one_blas_thread

COMMANDS = {
    "audit": "Check a GGUF or safetensors model, and compare it with its source.",
    "check": "Check an implementation against the spec.",
    "compare": "Set implementations side by side, by dtype and area.",
    "explain": "Explain a rule, a check, a profile, a mutant, a dtype or a value.",
    "export": "Write a profile's vectors as JSON, or as a self-test for firmware.",
    "fuzz": "Search wide sources, shapes and scales for a disagreement.",
    "init": "Write a starter adapter that runs as it is.",
    "list": "List the checks, targets, profiles, dtypes, rules, operations and more.",
    "mutate": "Plant listed faults in your source or in ours, and see them caught.",
    "sweep": "Check every input of one cast.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.UsageError(unknown("command", cmd_name, COMMANDS))
        with one_blas_thread():
            command: click.Command = importlib.import_module(f"dtypeproof.commands.{cmd_name}").run
        command.help = command.help or COMMANDS[cmd_name]
        return command

    def invoke(self, ctx: click.Context) -> NoReturn:
        """A command returns its exit status, and raises if there is no verdict."""
        write_errors.clear()
        errors = []
        try:
            status = super().invoke(ctx) or 0
        except (NoVerdictError, KeyboardInterrupt) as error:
            status, errors = 2, [str(error) or "interrupted, so there is no verdict"]
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:  # Python's own status, 1, would accuse the implementation
            status, errors = 2, [own_fault(error)]
        for message in [*write_errors, *errors]:
            stderr.line(("error: ", "bold red"), message)
        # A failure stands without its report. A pass whose report is missing must be noticed.
        sys.exit(2 if write_errors and status == 0 else status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="dtypeproof %(version)s", help="Print the version.")
def _root() -> None:
    """Check an implementation of tensor dtypes against a mutation-tested spec, bit for bit.

    \b
    dtypeproof check numpy            check a library that has a built-in adapter
    dtypeproof init --help            start an adapter for your own
    dtypeproof explain bf16 1.003     see what a number becomes, and why

    Exit status: 0 it conforms, 1 it does not, 2 no verdict.
    """


def main() -> None:
    if sys.platform == "win32":
        stderr.line("error: dtypeproof needs Linux or macOS, so on Windows run it in WSL")
        sys.exit(2)
    # A CI job that is cancelled, or a terminal that is closed, gets the same clean end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # A run makes many small objects and few cycles, so most collections would find nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # nor need the last one visit the whole spec
    _root(prog_name="dtypeproof")
