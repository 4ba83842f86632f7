"""Serve a shared library from a fork, so that its `exit(1)` is a refusal that costs one fork."""

import ctypes
import mmap
import os
import pickle
import signal
import sys
import tempfile
import traceback
from typing import NoReturn

from dtype_conformance.targets.worker import Message, guards, last_words
from dtype_conformance.targets.worker.loading import load_adapter
from dtype_conformance.targets.worker.serve import Server

_IDLE = -1


def main(kind: str, source: str) -> None:
    _Supervisor(kind, source).run()


class _Supervisor(Server):
    def __init__(self, kind: str, source: str) -> None:
        super().__init__(lambda hello: load_adapter(kind, source))
        # What outlives a fork: the request that it was answering, and the id of the call.
        self._request = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._call_id = ctypes.c_int64.from_buffer(mmap.mmap(-1, 8))

    def run(self) -> NoReturn:
        unanswered = None
        while True:
            self._call_id.value = _IDLE
            status, output = self._fork(unanswered)
            call_id, fault = self._call_id.value, guards.take_fault()
            # A sanitizer also exits with 1, unless it is told otherwise.
            if status != 1 or call_id == _IDLE or last_words.sanitizer_report(output):
                _end(status, fault)
            last_line = last_words.last_line(output)
            words = f"it called exit(1){last_line and ' after printing: '}{last_line}"
            self.send({"id": call_id} | ({"error": fault} if fault else {"refused": words}))
            self._request.seek(0)
            request = pickle.load(self._request)
            unanswered = request | {"calls": [c for c in request["calls"] if c["id"] > call_id]}

    def answer(self, call: Message) -> None:
        self._call_id.value = call["id"]
        super().answer(call)
        self._call_id.value = _IDLE

    def _fork(self, unanswered: Message | None) -> tuple[int, str]:
        """Serve until the fork ends. Return its status, and what its last call printed."""
        reader, writer = os.pipe()
        if not (pid := os.fork()):
            os.dup2(writer, 1)
            os.dup2(writer, 2)
            self._output = writer
            try:
                self._serve(unanswered)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(os.EX_SOFTWARE)  # Python's own status, 1, would pass for a refusal
        os.close(writer)
        tail = bytearray()
        while output := os.read(reader, 2**16):
            sys.stderr.buffer.write(output)
            tail += output
            del tail[: -last_words.KEPT_BYTES]
        os.close(reader)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return status, last_words.of_the_last_call(bytes(tail))

    def _serve(self, unanswered: Message | None) -> None:
        if unanswered is not None:
            self.adapter = self._load({})
            self.handle(unanswered)
        for request in self.requests():
            os.pwrite(self._request.fileno(), pickle.dumps(request), 0)
            self.handle(request)


def _end(status: int, fault: str) -> NoReturn:
    """End as the fork did."""
    if fault:
        print(f"\nit {fault}", file=sys.stderr)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)
