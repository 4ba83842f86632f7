"""Digests of the code that a worker has loaded, which tell whether a library has changed."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from dtype_conformance.targets.target import Target
from dtype_spec.errors import NoVerdictError

# Of a larger file only this much of each end is read. A library's build id is near its start.
_END_BYTES = 8 * 2**20
# Python's extensions, whose names have words between their dots, are counted as modules.
_LIBRARY = re.compile(r"([^.]+(?:\.\d+)*\.so)[.\d]*")


class LibraryChangedError(NoVerdictError):
    pass


class LoadedCode:
    """Make one before the adapter is loaded."""

    def __init__(self) -> None:
        self._modules = sys.modules.copy()
        self._libraries = _shared_libraries()

    def take_digests(self) -> dict[str, str]:
        """By name, the modules and shared libraries that are new since this was last called."""
        modules, libraries = sys.modules.copy(), _shared_libraries()
        new = libraries - self._libraries
        # A sweep looks often, so only a module that is new is asked for its file.
        for name, module in modules.items():
            if self._modules.get(name) is not module:
                path = inspect.getattr_static(module, "__file__", None)  # wakes no lazy module
                if isinstance(path, str) and name.partition(".")[0] not in sys.stdlib_module_names:
                    new.add((name, path))
        self._modules, self._libraries = modules, libraries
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


def _shared_libraries() -> set[tuple[str, str]]:
    """The name, without its version, and the path of each. Only Linux says which are loaded."""
    maps = Path("/proc/self/maps")
    lines = os.fsdecode(maps.read_bytes()).splitlines() if maps.exists() else []
    paths = {line.split(maxsplit=5)[-1] for line in lines if ".so" in line}
    matches = {path: _LIBRARY.fullmatch(path.rpartition("/")[2]) for path in paths}
    return {(match[1], path) for path, match in matches.items() if match}


def _digest(path: Path) -> str:
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        digest.update(file.read(min(size, _END_BYTES)))
        file.seek(max(size - _END_BYTES, file.tell()))
        digest.update(file.read())
    return digest.hexdigest()[:16]
