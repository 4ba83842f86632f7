"""Where the commands write: the terminal, and reports. A failure here never costs a verdict."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import track

from dtype_spec.errors import NoVerdictError
from dtypeproof.files import write_text

_Item = TypeVar("_Item")

_PROGRESS_LINE_SECONDS = 15

# Why each lost output was lost. `main` prints these last, and then does not exit 0.
write_errors: list[str] = []


class _Console(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        try:
            super().print(*objects, **options)
        except OSError as error:
            if not self.stderr:
                write_errors.append(f"cannot write to stdout: {error.strerror}")
            self.on_broken_pipe()

    def on_broken_pipe(self) -> None:
        """Go on unheard: a reader such as `head` has seen all that it wants."""
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())


# Under NO_COLOR rich would still write bold and dim.
stdout = _Console(highlight=False, color_system=None if os.environ.get("NO_COLOR") else "auto")
stderr = _Console(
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


def write_report(path: Path, text: str) -> bool:
    """Write a report, and say whether that worked. If not, the command still goes on."""
    try:
        write_text(path, text)
    except NoVerdictError as error:
        write_errors.append(str(error))
        return False
    return True
