"""Run a user's build and test commands, with limits on their time and on what is kept of them."""

import contextlib
import os
import re
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dtype_conformance.targets.child import start_watchdog

# Of a longer output, this much is kept of each end.
KEPT_BYTES = 8 * 2**20
_KEPT_OF_A_LINE = 1000
_PIPE_BYTES = 2**20  # no pipe holds more
_POLL_SECONDS = 0.05
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class Done(NamedTuple):
    status: int | None  # None if it ran out of time
    lines: list[str]  # of stdout and stderr, stripped, and without the empty ones
    seconds: float

    @property
    def last_words(self) -> str:
        """The first line that speaks of an error, or else the last line."""
        for line in self.lines:
            if re.search(r"(?i)\b(error|fail|failed)\b", line):
                return line[:300]
        return self.lines[-1][:300] if self.lines else "it printed nothing"


class Shell:
    """Several threads may use it at once. Setting `is_cancelled` ends all that it runs."""

    def __init__(self) -> None:
        self.is_cancelled = False

    def run(self, command: str, folder: Path, variables: Mapping[str, str], limit: float) -> Done:
        start = time.monotonic()
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        output = bytearray()
        with process, start_watchdog(process.pid) as watchdog:
            try:
                for data in self._read(process, start + limit):
                    output += data
                    if len(output) > 3 * KEPT_BYTES:
                        output[KEPT_BYTES:-KEPT_BYTES] = b"\n"
                status = process.poll()
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)  # and whatever it left running
                watchdog.kill()
        lines = _COLOUR.sub("", output.decode(errors="replace")).splitlines()
        kept = [line.strip()[:_KEPT_OF_A_LINE] for line in lines if line.strip()]
        return Done(status, kept, time.monotonic() - start)

    def _read(self, process: subprocess.Popen[bytes], deadline: float) -> Iterator[bytes]:
        """What it prints until it ends. What it started may hold the pipe open for longer."""
        assert process.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            has_ended = False
            while not has_ended and not self.is_cancelled and time.monotonic() < deadline:
                has_ended = process.poll() is not None  # if so, one more read takes all the rest
                if not selector.select(0 if has_ended else _POLL_SECONDS):
                    continue
                if data := os.read(process.stdout.fileno(), _PIPE_BYTES):
                    yield data
                else:  # it has closed its output
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
