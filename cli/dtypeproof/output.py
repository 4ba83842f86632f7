"""Where the commands write: the terminal, and files."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from rich.console import Console
from rich.progress import track

from dtype_spec.errors import NoVerdictError

_Item = TypeVar("_Item")

_PROGRESS_LINE_SECONDS = 15

# Under NO_COLOR rich would still write bold and dim.
stdout = Console(highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")
stderr = Console(
    highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto", stderr=True
)


def with_progress(items: Sequence[_Item], noun: str) -> Iterator[_Item]:
    """A bar on a terminal. In a log, a line now and then, so that a short run writes none."""
    if stderr.is_terminal:
        yield from track(items, noun, console=stderr, transient=True)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > _PROGRESS_LINE_SECONDS:
            stderr.print(f"{done} of {len(items)} {noun}")
            last_line = time.monotonic()
        yield item


def require_writable(*paths: Path | None) -> None:
    """Refuse before a long run what could not be written after it."""
    for path in filter(None, paths):
        if path.is_dir():
            raise NoVerdictError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise NoVerdictError(f"cannot write {path}: there is no folder {path.parent}")


def write_text(path: Path, text: str) -> None:
    """Write the file. If that fails, what it held before is not lost."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_text(text, "utf-8")
            return
        real = path.resolve()
        draft = real.with_name(f".{real.name}.{os.getpid()}")
        try:
            draft.write_text(text, "utf-8")
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise NoVerdictError(f"cannot write {path}: {error.strerror}") from None


def write_json(path: Path, value: object) -> None:
    write_text(path, msgspec.json.format(msgspec.json.encode(value), indent=1).decode() + "\n")
