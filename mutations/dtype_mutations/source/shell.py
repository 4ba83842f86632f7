"""Run a user's build and test commands, each with a limit on its time."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dtype_conformance.targets.child import start_watchdog

_KEPT_BYTES = 16 * 2**20
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Done(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str
    seconds: float

    @property
    def last_words(self) -> str:
        """The first line that speaks of an error, or else the last line."""
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        errors = [line for line in lines if re.search(r"(?i)\b(error|fail|failed)\b", line)]
        return (errors or lines[-1:] or ["it printed nothing"])[0][:300]


class Shell:
    """Several threads may use it at once."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self._running: set[int] = set()

    def run(self, command: str, folder: Path, variables: Mapping[str, str], limit: float) -> Done:
        start = time.monotonic()
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            status = self._wait(process, limit)
            seconds = time.monotonic() - start
            output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
            text = _COLOUR.sub("", output.read().decode(errors="replace"))
        return Done(None if seconds >= limit else status, text, seconds)

    def cancel(self) -> None:
        self.is_cancelled = True
        for group in list(self._running):
            _kill(group)

    def _wait(self, process: subprocess.Popen[bytes], limit: float) -> int:
        self._running.add(process.pid)
        timer = threading.Timer(0 if self.is_cancelled else limit, _kill, [process.pid])
        with start_watchdog(process.pid) as watchdog:
            try:
                timer.start()
                return process.wait()
            finally:
                timer.cancel()
                _kill(process.pid)  # and whatever it left running
                watchdog.kill()
                self._running.discard(process.pid)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
