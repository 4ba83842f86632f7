"""From what a user names to the command that starts the implementation."""

import importlib.util
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from dtype_conformance.adapters import BUILTIN
from dtype_spec.errors import NoVerdictError, unknown

_LAUNCHER = Path(__file__).parent / "worker" / "launch.py"
_PACKAGES = "dtype_reference", "dtype_spec", "dtype_conformance"


class Target(NamedTuple):
    name: str
    kind: Literal["builtin", "file", "library", "command"]
    words: tuple[str, ...]  # the command, or else the adapter's name or path alone
    python: Path | None = None
    timeout: float | None = None
    wrapper: tuple[str, ...] = ()  # a command that runs its worker, given as further words

    def command(self, worker: str | None = None) -> tuple[str, ...]:
        """What starts it. `worker` is a module of ours to load it in, in place of the usual one."""
        if self.kind == "command":
            return self.words
        usual = "supervise" if self.kind == "library" else "serve"
        worker = worker or f"dtype_conformance.targets.worker.{usual}"
        specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
        folders = json.dumps([str(Path(str(spec.origin)).parent) for spec in specs])
        python = str(self.python or sys.executable)
        return *self.wrapper, python, "-u", str(_LAUNCHER), folders, worker, self.kind, *self.words


def find_target(
    name: str | None,
    command: str | None = None,
    python: Path | None = None,
    timeout: float | None = None,
) -> Target:
    """What TARGET, --command and --python name together. With neither, it is the reference."""
    if timeout is not None and not timeout > 0:
        raise NoVerdictError("the time-out must be positive")
    if command is not None:
        if name is not None or python:
            raise NoVerdictError("--command takes the place of TARGET and --python: give only one")
        return Target(command, "command", _split(command), None, timeout)
    name = "reference" if name is None else name
    if name.lower() in BUILTIN:
        return Target(name, "builtin", (name.lower(),), python, timeout)
    return Target(name, _kind_of_file(name), (str(Path(name).absolute()),), python, timeout)


def _split(command: str) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(command))
    except ValueError as error:
        raise NoVerdictError(f"--command cannot be split into words: {error}") from None
    if not words:
        raise NoVerdictError("--command is empty")
    return words


def _kind_of_file(name: str) -> Literal["file", "library"]:
    if not name.strip():
        raise NoVerdictError("the target's name is empty. Is it a variable that is not set?")
    path = Path(name)
    if path.is_file() and path.suffix.lower() == ".py":
        return "file"
    if path.is_file() and re.search(r"\.(so(\.\d+)*|dylib)$", name.lower()):
        return "library"
    if path.exists():
        raise NoVerdictError(
            f"{name} is neither a .py file nor a shared library. Build C with "
            "`cc -shared -fPIC shim.c -o libshim.so`, and give a program to --command."
        )
    if path.suffix or len(path.parts) > 1:
        raise NoVerdictError(f"{name}: no such file")
    raise NoVerdictError(
        unknown("target", name, BUILTIN) + " Or give the path of a .py file or a shared library."
    )
