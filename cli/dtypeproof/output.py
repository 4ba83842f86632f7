"""Where the commands write: the terminal, and reports. A failure here never costs a verdict."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from dtype_conformance.display.console import Console
from dtype_spec.errors import NoVerdictError

_Item = TypeVar("_Item")

# Why each lost output was lost. `main` prints these last, and then does not exit 0.
write_errors: list[str] = []


class _Stream(Console):
    def __init__(self, name: str) -> None:
        self._name = name
        self.colour = self.is_terminal and not os.environ.get("NO_COLOR")

    @property
    def is_terminal(self) -> bool:
        stream = getattr(sys, self._name)
        return bool(stream and stream.isatty() and os.environ.get("TERM") != "dumb")

    def write(self, text: str) -> None:
        stream: TextIO | None = getattr(sys, self._name)
        if stream is None:  # it was closed before we started
            return
        try:
            encoding = stream.encoding or "utf-8"
            print(
                text.encode(encoding, "backslashreplace").decode(encoding),
                end="",
                file=stream,
                flush=True,
            )
        except OSError as error:
            # A reader such as `head` has seen all that it wants, which is no error.
            if self is stdout and not isinstance(error, BrokenPipeError):
                write_errors.append(f"cannot write to stdout: {error.strerror}")
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


stdout, stderr = _Stream("stdout"), _Stream("stderr")


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """On a terminal, one line that is rewritten. In a log, a line now and then."""
    erase, seconds = ("\r\x1b[K", 0.2) if stderr.is_terminal else ("", 15)
    due = time.monotonic() + seconds

    def show(text: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            stderr.write(erase + text if erase else f"{text}\n")
            due = time.monotonic() + seconds

    try:
        yield show
    finally:
        stderr.write(erase)


def with_progress(items: Sequence[_Item], noun: str = "checks") -> Iterator[_Item]:
    with progress_line() as show:
        for done, item in enumerate(items):
            show(f"{done} of {len(items)} {noun}")
            yield item


def write_report(path: Path, text: str) -> bool:
    """Write a report, and say whether that worked. If not, the command still goes on."""
    from dtypeproof.files import write_text  # which needs a POSIX system

    try:
        write_text(path, text)
    except NoVerdictError as error:
        write_errors.append(str(error))
        return False
    return True
