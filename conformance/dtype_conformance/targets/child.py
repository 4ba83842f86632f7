"""A child process that is spoken to over pipes, with a limit on every wait."""

import contextlib
import fcntl
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import IO, cast

from dtype_conformance.targets.worker.last_words import KEPT_BYTES

MAX_LINE_BYTES = 64 * 2**20
# What it prints is read only after a wait this long, so that a print does not wake this process.
_POLL_SECONDS = 0.01
_PIPE_BYTES = 2**20


class ChildError(Exception):
    """The child cannot go on. The message says what it did: "was killed by SIGSEGV"."""


class ChildTimeoutError(ChildError):
    pass


def start_watchdog(group: int) -> subprocess.Popen[bytes]:
    """A shell that kills the process group when its stdin ends, as it does however we die."""
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -s KILL -- -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        try:
            # A session of its own keeps Ctrl-C from it, and lets `stop` reach what it starts.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            self._watchdog = start_watchdog(self._process.pid)
        except OSError as error:
            program = error.filename or command[0]
            raise ChildError(f"could not be started: {program}: {error.strerror}") from None
        pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._pipes = cast(tuple[IO[bytes], ...], pipes)
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        # Larger pipes mean fewer switches between the two processes, where Linux allows them.
        with contextlib.suppress(AttributeError, OSError):
            for pipe in self._stdin, self._stdout, self._stderr:
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        os.set_blocking(self._stdin, False)
        os.set_blocking(self._stderr, False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._stdout, selectors.EVENT_READ)
        self._unsent: list[memoryview] = []
        self._received = bytearray()
        self._output = b""

    def send(self, *parts: bytes) -> None:
        """Start to write. The rest goes while a reply is awaited, so neither side blocks."""
        was_writing = bool(self._unsent)
        self._unsent += map(memoryview, parts)
        self._write()
        if self._unsent and not was_writing:
            self._selector.register(self._stdin, selectors.EVENT_WRITE)

    def finish_sending(self, timeout: float) -> None:
        """So that it can start on a long request. Whatever stops this shows in the reply."""
        started = time.monotonic()
        with contextlib.suppress(ChildError):
            while self._unsent and not self._received:
                self._wait(started, timeout)

    def receive_line(self, timeout: float) -> bytearray:
        started, searched = time.monotonic(), 0
        while (end := self._received.find(b"\n", searched)) < 0:
            searched = len(self._received)
            _require_within_limit(searched)
            self._wait(started, timeout)
        _require_within_limit(end)
        line = self._received[:end]
        del self._received[: end + 1]
        return line

    def receive_bytes(self, size: int, timeout: float) -> bytearray:
        _require_within_limit(size - 1)
        started = time.monotonic()
        while len(self._received) < size:
            self._wait(started, timeout)
        if len(self._received) == size:  # as it is after a long reply, which is not worth copying
            data, self._received = self._received, bytearray()
            return data
        data = self._received[:size]
        del self._received[:size]
        return data

    def take_output(self) -> bytes:
        """The end of what it wrote to stderr since this was last called."""
        self._read_output()
        output, self._output = self._output, b""
        return output

    def stop(self) -> None:
        """End it, and every process that it started."""
        if self._pipes[0].closed:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        with self._watchdog:
            self._watchdog.kill()
        self._process.wait()
        self._selector.close()
        for pipe in self._pipes:
            pipe.close()

    def _wait(self, started: float, timeout: float) -> None:
        """Move whatever is ready to be moved, or wait a little for something to be."""
        if time.monotonic() > started + timeout:
            raise ChildTimeoutError(f"gave no answer in {timeout:g} s")
        ready = {key.fd for key, _ in self._selector.select(_POLL_SECONDS)}
        if self._stdin in ready:
            self._write()
            if not self._unsent:
                self._selector.unregister(self._stdin)
        if self._stdout in ready:
            data = os.read(self._stdout, _PIPE_BYTES)
            if not data:
                raise self._ended()
            self._received += data
        if not ready:
            self._read_output()
            # A process that it started may hold the pipe open after it has died.
            if self._process.poll() is not None and not self._selector.select(0):
                raise self._ended()

    def _write(self) -> None:
        try:
            written = os.writev(self._stdin, self._unsent)
        except BlockingIOError:
            return
        except BrokenPipeError:  # its death shows on stdout
            self._unsent.clear()
            return
        while self._unsent and written >= len(self._unsent[0]):
            written -= len(self._unsent.pop(0))
        if written:
            self._unsent[0] = self._unsent[0][written:]

    def _read_output(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._output = (self._output + os.read(self._stderr, _PIPE_BYTES))[-KEPT_BYTES:]

    def _ended(self) -> ChildError:
        try:
            status = self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            return ChildError("closed its stdout")
        names = {-number: number.name for number in signal.Signals}
        how = (
            f"was killed by {names[status]}" if status in names else f"exited with status {status}"
        )
        return ChildError(how + (", and left a truncated reply" if self._received else ""))


@contextlib.contextmanager
def started(command: Sequence[str]) -> Iterator[Child | None]:
    """A child that is started ahead of its `Process`, which will say why if it could not be."""
    with contextlib.ExitStack() as stack:
        child = None
        with contextlib.suppress(ChildError):
            child = Child(command)
            stack.callback(child.stop)
        yield child


def _require_within_limit(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise ChildError(f"sent a reply over the limit of {MAX_LINE_BYTES // 2**20} MiB")
