"""A user's source folder, and copies of it in which nothing stale can stand in for a patch."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dtype_spec.errors import NoVerdictError

MAX_FILES = 100_000
MAX_BYTES = 2 * 2**30

_LEFT_OUT = {".git", ".hg", "__pycache__", "CMakeCache.txt", "CMakeFiles"}
# A folder that holds one of these has the original's path written into it.
_TIED_TO_ITS_PLACE = "pyvenv.cfg", "CMakeCache.txt", "meson-private"
# How an object file, a program or a library starts: ELF, an archive, and Mach-O.
_COMPILED = b"\x7fELF", b"!<ar", b"\xcf\xfa\xed\xfe"
# The earliest time that a zip file, and so a wheel, can hold: the first days of 1980.
_LONG_AGO = 315_800_000


class Tree:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise NoVerdictError(f"{folder}: no such folder")
        self.root = folder.resolve()
        if Path(tempfile.gettempdir()).resolve().is_relative_to(self.root):
            raise NoVerdictError(f"the copies would be made inside {folder}: set TMPDIR elsewhere")
        self._paths, size = [], 0
        for path in self._walk(self.root):
            self._paths.append(path)
            size += path.lstat().st_size
            if len(self._paths) > MAX_FILES or size > MAX_BYTES:
                raise NoVerdictError(
                    f"{folder} is over the limit of {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB"
                )

    def inner_name(self, file: str) -> str:
        """The file's path in the folder, without links. Raises `ValueError` if it is outside."""
        path = Path(os.path.realpath(self.root / file))
        if Path(file).is_absolute() or not path.is_relative_to(self.root):
            raise ValueError(f"{file} is not a path inside the source folder")
        return str(path.relative_to(self.root))

    @contextmanager
    def copy(self, sources: Mapping[str, str]) -> Iterator[Path]:
        """A fresh copy, with these texts for some of its files."""
        with tempfile.TemporaryDirectory(prefix="dtypeproof-") as parent:
            copy = Path(parent).resolve() / self.root.name
            try:
                copy.mkdir()
                for path in self._paths:
                    self._copy_one(path, copy)
                for file, text in sources.items():
                    (copy / file).chmod((copy / file).stat().st_mode | 0o200)
                    (copy / file).write_bytes(text.encode(errors="surrogateescape"))
            except OSError as error:
                raise NoVerdictError(f"cannot copy {self.root}: {error}") from None
            yield copy

    def _walk(self, folder: Path) -> Iterator[Path]:
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            raise NoVerdictError(f"cannot read {folder}: {error.strerror}") from None
        for path in (path for path in paths if path.name not in _LEFT_OUT):
            if path.is_symlink() or path.is_file():
                yield path
            elif path.is_dir() and not any((path / name).exists() for name in _TIED_TO_ITS_PLACE):
                yield path
                yield from self._walk(path)

    def _copy_one(self, path: Path, copy: Path) -> None:
        new, real = copy / path.relative_to(self.root), Path(os.path.realpath(path))
        if path.is_symlink() and real.is_relative_to(self.root):
            new.symlink_to(copy / real.relative_to(self.root))
        elif path.is_symlink() and not real.is_file():
            new.symlink_to(real)
        elif path.is_dir():
            new.mkdir()
        else:
            shutil.copy(path, new)
            with new.open("rb") as file:
                is_compiled = file.read(4) in _COMPILED
            # So a build makes each product anew, and takes a patched file for the newest of all.
            changed = max(min(path.stat().st_mtime, time.time() - 2), _LONG_AGO + 1)
            changed = _LONG_AGO if is_compiled else changed
            os.utime(new, (changed, changed))


def environment_for(copy: Path, patched_files: Iterable[str]) -> dict[str, str]:
    """Variables under which Python imports the copy's modules, and not installed ones."""
    folders = []
    for file in (file for file in patched_files if file.lower().endswith(".py")):
        folder = (copy / file).parent
        while (folder / "__init__.py").is_file():
            folder = folder.parent
        folders.append(str(folder))
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    path = dict.fromkeys([*folders, str(copy / "src"), str(copy), *inherited])
    return {"PYTHONPATH": os.pathsep.join(path), "PYTHONDONTWRITEBYTECODE": "1"}
