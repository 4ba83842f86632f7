"""From the name that a user gives to the command that starts the implementation."""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import dtype_conformance
import dtype_reference
import dtype_spec
from dtype_conformance.adapters import BUILTIN
from dtype_spec.errors import NoVerdictError, unknown

_LAUNCHER = Path(__file__).parent / "worker" / "launch.py"


class Target(NamedTuple):
    name: str
    command: tuple[str, ...]


def find_target(name: str, python: Path | None = None) -> Target:
    kind, source = locate(name)
    module = f"dtype_conformance.worker.{'supervise' if kind == 'library' else 'serve'}"
    return Target(name, worker_command(module, kind, source, python=python))


def locate(name: str) -> tuple[str, str]:
    """The kind of target and its source, as the worker's `load_adapter` takes them."""
    if not name.strip():
        raise NoVerdictError("the target's name is empty. Is it a variable that is not set?")
    path = Path(name)
    if name.lower() in BUILTIN:
        return "builtin", name.lower()
    if path.is_file() and path.suffix.lower() == ".py":
        return "file", name
    if path.is_file() and re.search(r"\.(so(\.\d+)*|dylib)$", name.lower()):
        return "library", name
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


def worker_command(module: str, *arguments: str, python: Path | None = None) -> tuple[str, ...]:
    """The command that runs `module.main(*arguments)`, under this Python or another."""
    packages = [package.__path__[0] for package in (dtype_reference, dtype_spec, dtype_conformance)]
    interpreter = str(python or sys.executable)
    return interpreter, "-u", str(_LAUNCHER), json.dumps(packages), module, *arguments
