"""Refuse, before a run, an output that would destroy something or could not be written."""

import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from dtype_conformance.adapters import BUILTIN
from dtype_spec.errors import NoVerdictError
from dtypeproof.files import is_stream

# How each kind of file begins, and the options that may replace it.
_KINDS = {
    "a JSON file": ((b'{\n "',), ("--json", "--schema", "--stryker")),
    "a JUnit report": ((b"<?xml", b"<testsuite"), ("--junit",)),
    "an HTML page": ((b"<!doctype html",), ("--html",)),
    "a self-test": ((b"/* a self-test written by",), ("--c",)),
    "a baseline or spec file": ((b"# a dtypeproof baseline", b"version = "), ()),
    "a program or library": ((b"#!", b"\x7felf", b"\xcf\xfa\xed\xfe"), ()),
}
_TARGET_SUFFIXES = {".py", ".so", ".dylib"}
_SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".js", ".mjs", ".rs", ".sh", ".toml"}


def require_separate(
    outputs: Mapping[str, Path | None],
    inputs: Iterable[str | Path | None],
    has_target: bool = True,
) -> None:
    """`outputs` are by option, such as "--json". Without a target, one may have swallowed it."""
    owners = {_identity(Path(name)): f"the input {name}" for name in inputs if name}
    for option, path in outputs.items():
        if path is None:
            continue
        is_target = str(path).lower() in BUILTIN or path.suffix.lower() in _TARGET_SUFFIXES
        if is_target and not has_target:
            raise NoVerdictError(
                f"{option} takes a file to write, and {path} looks like the target. "
                f"Give both: {path} {option} FILE"
            )
        try:
            if path.is_dir():
                raise NoVerdictError(f"cannot write {path}: it is a folder")
            if is_stream(path):
                continue
            if owner := owners.get(_identity(path)):
                raise NoVerdictError(f"{option} {path} would overwrite {owner}")
            owners[_identity(path)] = f"the output of {option}"
            _require_writable(path)
            # A baseline is read before it is updated, which refuses any other file.
            if option != "--baseline" and (kind := _other_kind(path, option)):
                raise NoVerdictError(
                    f"{option} {path} would overwrite {kind}: name another file, or delete it first"
                )
        except OSError as error:
            raise NoVerdictError(f"cannot write {path}: {error.strerror}") from None


def command_files(command: str | None) -> list[str]:
    """What a --command may name as files: its words, and the values in `--name=value`."""
    with suppress(ValueError):  # choosing the target reports that
        words = shlex.split(command or "")
        return [*words, *(word.partition("=")[2] for word in words)]
    return []


def _identity(path: Path) -> object:
    """What every spelling of one file has in common."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _require_writable(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.stat()  # raises for a loop of links
    folder = path.resolve().parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise NoVerdictError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise NoVerdictError(f"cannot write {path}: the folder {folder} is read-only")


def _other_kind(path: Path, option: str) -> str | None:
    """What the file is, if it is plainly not something that the option writes."""
    if not path.exists() or path.stat().st_size == 0:
        return None
    with path.open("rb") as file:
        start = file.read(64).lower()
    for kind, (starts, options) in _KINDS.items():
        if start.startswith(starts):
            return None if option in options else kind
    return "a source file" if path.suffix.lower() in _TARGET_SUFFIXES | _SOURCE_SUFFIXES else None
