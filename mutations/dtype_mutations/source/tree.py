"""A user's source folder, and copies of it from which no link leads back to their files.

A copy is a small image of the file system: each file lies at its real, absolute path under a
temporary folder. What the source's links lead to is copied too, wherever it lies, and each link
leads to the image of its target. So a build that writes through a link stays in the copy, and two
ways to one file are still ways to one file. Only a link to a device or a pipe is kept as it is.
"""

import os
import shutil
import stat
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
        self.left_out: list[str] = []  # each folder that the copies lack, with the reason
        self._paths: set[Path] = set()  # of all that is copied
        self._bytes = 0
        try:
            links = self._add(self._walk(self.root))
        except (OSError, ValueError) as error:
            raise NoVerdictError(f"cannot copy {folder}: {error}") from None
        while links:
            links += self._add_target(links.pop(0))

    def inner_name(self, file: str) -> str:
        """The file's path in the folder, without links. Raises `ValueError` if it is outside."""
        path = _real(self.root / file)
        if Path(file).is_absolute() or not path.is_relative_to(self.root):
            raise ValueError(f"{file} is not a path inside the source folder")
        return str(path.relative_to(self.root))

    def relative(self, name: str) -> str:
        """The name, but relative to the folder if it is an absolute path that enters it."""
        path = Path(name)
        if path.is_absolute():
            for start in [*reversed(path.parents), path]:
                if _real(start).is_relative_to(self.root):
                    return str(_real(start).relative_to(self.root) / path.relative_to(start))
        return name

    @contextmanager
    def copy(self, sources: Mapping[str, str]) -> Iterator[Path]:
        """The source folder in a fresh copy, with these texts for some of its files."""
        with tempfile.TemporaryDirectory(prefix="dtypeproof-") as name:
            top = Path(name).resolve()
            copy = _image(self.root, top)
            try:
                copy.mkdir(parents=True)
                for path in self._paths:
                    self._copy_one(path, top)
                for file, text in sources.items():
                    (copy / file).chmod((copy / file).stat().st_mode | 0o200)
                    (copy / file).write_bytes(text.encode(errors="surrogateescape"))
            except OSError as error:
                raise NoVerdictError(f"cannot copy {self.root}: {error}") from None
            yield copy

    def environment(self, copy: Path, patched_files: Iterable[str]) -> dict[str, str]:
        """Variables under which Python imports the copy's modules, and not installed ones."""
        folders = []
        for file in filter(is_python, patched_files):
            # Any of these may be where imports start, as a namespace package has no __init__.py.
            around = [copy / folder for folder in Path(file).parents]
            folders += [folder for folder in around if not (folder / "__init__.py").is_file()]
        if (copy / "__init__.py").is_file():
            folders.append(copy.parent)
        inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        folders += [copy / "src", copy, *(copy / self.relative(entry) for entry in inherited)]
        path = os.pathsep.join(map(str, dict.fromkeys(folders)))
        return {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    def _add(self, paths: Iterable[Path]) -> list[Path]:
        """Add all of these paths or none, and return the links among them."""
        new, total = [], self._bytes
        for path in paths:
            new.append(path)
            total += path.lstat().st_size
            if len(self._paths) + len(new) > MAX_FILES or total > MAX_BYTES:
                limit = f"{MAX_FILES:,} files or {MAX_BYTES >> 30} GiB"
                raise ValueError(f"it is over the limit of {limit}")
        self._paths.update(new)
        self._bytes = total
        return [path for path in new if path.is_symlink()]

    def _add_target(self, link: Path) -> list[Path]:
        """Add what a link leads to outside the folder, and return the links in that."""
        target = _real(link)
        if target.is_relative_to(self.root):
            return []
        try:
            return self._add(self._entries(target))
        except (OSError, ValueError) as error:  # the tests may well not need it
            self.left_out.append(f"{link} ({error})")
            return []

    def _walk(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name not in _LEFT_OUT:
                yield from self._entries(path)

    def _entries(self, path: Path) -> Iterator[Path]:
        """The path and all that lies under it, unless it has been added before."""
        if path in self._paths or path == self.root:
            return
        if path.is_symlink() or path.is_file():
            yield path
        elif any((path / name).exists() for name in _TIED_TO_ITS_PLACE):
            self.left_out.append(f"{path} (a build folder or a virtual environment)")
        elif path.is_dir():
            yield path
            yield from self._walk(path)

    def _copy_one(self, path: Path, top: Path) -> None:
        new = _image(path, top)
        new.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            self._copy_link(new, _real(path), top)
        elif path.is_dir():
            new.mkdir(exist_ok=True)
        else:
            shutil.copy(path, new)
            with new.open("rb") as file:
                is_compiled = file.read(4) in _COMPILED
            # So a build makes each product anew, and takes a patched file for the newest of all.
            changed = max(min(path.stat().st_mtime, time.time() - 2), _LONG_AGO + 1)
            changed = _LONG_AGO if is_compiled else changed
            os.utime(new, (changed, changed))

    def _copy_link(self, new: Path, target: Path, top: Path) -> None:
        try:
            mode = target.stat().st_mode
        except OSError:
            mode = 0
        if stat.S_ISCHR(mode) or stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            new.symlink_to(target)
            return
        new.symlink_to(_image(target, top))
        if not target.is_relative_to(self.root):
            # A build can then write through the link, even if its target is left out or not there.
            folder = target if stat.S_ISDIR(mode) else target.parent
            _image(folder, top).mkdir(parents=True, exist_ok=True)


def is_python(file: str) -> bool:
    return Path(file).suffix.lower() == ".py"


def _real(path: Path) -> Path:
    """As `Path.resolve`, which would raise at links that lead in a circle."""
    return Path(os.path.realpath(path))


def _image(path: Path, top: Path) -> Path:
    return top / path.relative_to("/")
