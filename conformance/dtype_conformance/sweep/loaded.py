"""Digests of the code that a worker has loaded, which tell whether a library has changed."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from dtype_conformance.targets.target import Target
from dtype_spec.errors import NoVerdictError

# Of a larger file only this much of each end is read. A library's build id is near its start.
_END_BYTES = 8 * 2**20


class LibraryChangedError(NoVerdictError):
    pass


class LoadedCode:
    """Make one before the adapter is loaded."""

    def __init__(self) -> None:
        self._seen = set(_files())

    def take_digests(self) -> dict[str, str]:
        """By name, the modules and shared libraries that are new since this was last called."""
        new = set(_files()) - self._seen
        self._seen |= new
        digests = {"numpy": np.__version__}  # we loaded it before the adapter could
        for name, path in sorted(new):
            with suppress(OSError):  # a JIT deletes its files
                digests[name] = _digest(Path(path))
        return digests


def target_digest(target: Target) -> str:
    """Of the files that it names, so that a report from before an edit is not taken for it."""
    words = () if target.kind == "builtin" else target.words
    files = [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113
    digests = b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(digests).hexdigest()[:16] if files else ""


def require_same_code(one: Mapping[str, str], other: Mapping[str, str], where: str) -> None:
    """What only one side has may have been loaded for its inputs alone, and is no difference."""
    for name in sorted(one.keys() & other.keys()):
        if one[name] != other[name]:
            raise LibraryChangedError(f"{name} has changed {where}: sweep it afresh")


def _files() -> Iterator[tuple[str, str]]:
    for name, module in sys.modules.copy().items():
        path = inspect.getattr_static(module, "__file__", None)  # which wakes no lazy module
        if isinstance(path, str) and name.partition(".")[0] not in sys.stdlib_module_names:
            yield name, path
    with suppress(FileNotFoundError):  # only Linux has it
        maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
        # The name leaves out the version. Python's extensions, which have more dots, are modules.
        for path, name in re.findall(r" (/(?:.*/)?([^/.\n]+(?:\.\d+)*\.so)[.\d]*)$", maps, re.M):
            yield name, path


def _digest(path: Path) -> str:
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        digest.update(file.read(min(size, _END_BYTES)))
        file.seek(max(size - _END_BYTES, file.tell()))
        digest.update(file.read())
    return digest.hexdigest()[:16]
