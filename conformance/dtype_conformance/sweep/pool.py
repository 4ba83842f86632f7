"""Share a sweep's pieces among the cores of this machine."""

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence

from dtype_conformance.sweep.lane import Finding, Lane
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK, STRETCH, boundary_after
from dtype_conformance.sweep.tally import Span, size

# With several pieces each, workers of unequal speed still end together.
_PIECES_A_WORKER = 4
_GRACE_SECONDS = 1.0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cut(spans: Sequence[Span], workers: int, longest: int) -> list[Span]:
    share = size(spans) // (workers * _PIECES_A_WORKER)
    length = min(max(1 << share.bit_length() >> 1, CHUNK), longest)
    return [
        (max(start, stop - length), min(stop, end))
        for start, end in spans
        for stop in range(boundary_after(start, length), end + length, length)
    ]


def sweep_here(
    first: Lane, question: Question, spans: Sequence[Span], jobs: int
) -> Generator[Finding, None, None]:
    """The findings as they come. `first` is loaded, and is one of the lanes."""
    pieces = deque(cut(spans, jobs, STRETCH))
    others = range(min(jobs, len(pieces)) - 1)
    lanes = [first, *(Lane(first.subject, first.greeting.library) for _ in others)]
    findings: queue.SimpleQueue[Finding | Exception | None] = queue.SimpleQueue()
    taking = threading.Lock()

    def take() -> Span | None:
        with taking:
            return pieces.popleft() if pieces else None

    def work(lane: Lane) -> None:
        try:
            for piece in iter(take, None):
                for finding in lane.sweep(question, piece):
                    findings.put(finding)
                    if lane.cancelled:
                        return
            findings.put(None)
        except Exception as error:
            findings.put(error)

    threads = [threading.Thread(target=work, args=(lane,), daemon=True) for lane in lanes]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while (finding := findings.get()) is not None:
                if isinstance(finding, Exception):
                    raise finding
                yield finding
    finally:
        for lane in lanes:
            lane.cancelled = True
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread, lane in zip(threads, lanes, strict=True):
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
            lane.stop()
