"""Share a sweep's pieces among the cores of this machine."""

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from dtype_conformance.sweep.lane import Finding, Lane
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK, STRETCH, boundary_after
from dtype_conformance.sweep.subject import Subject
from dtype_conformance.sweep.tally import Span, size

# With several pieces each, workers of unequal speed still end together.
_PIECES_A_WORKER = 4
_GRACE_SECONDS = 1.0


def lane_count(inputs: int, jobs: int | None) -> int:
    """One for each job or core, if there is a chunk for each."""
    return max(min(jobs or core_count(), inputs // CHUNK), 1)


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


@contextmanager
def started_lanes(subject: Subject, count: int) -> Iterator[list[Lane]]:
    lanes = [Lane(subject) for _ in range(count)]
    with ExitStack() as stack:
        for lane in lanes:
            stack.enter_context(lane)
            lane.start()
        yield lanes


def sweep_here(
    lanes: Sequence[Lane], question: Question, spans: Sequence[Span]
) -> Generator[Finding, None, None]:
    """The findings as they come. The first lane is loaded, and the others must be just like it."""
    pieces = deque(cut(spans, len(lanes), STRETCH))
    findings: queue.SimpleQueue[Finding | None] = queue.SimpleQueue()
    errors: list[Exception] = []
    taking = threading.Lock()

    def take() -> Span | None:
        with taking:
            return pieces.popleft() if pieces and not errors else None

    def work(lane: Lane) -> None:
        try:
            if lane is not lanes[0]:
                lane.library = lanes[0].greeting.library
                lane.load()
            for piece in iter(take, None):
                for finding in lane.sweep(question, piece):
                    findings.put(finding)
                    if lane.cancelled:
                        return
        except Exception as error:
            errors.append(error)
        findings.put(None)

    threads = [threading.Thread(target=work, args=(lane,), daemon=True) for lane in lanes]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            yield from iter(findings.get, None)
        # Only now: the other lanes' pieces may have held wrong answers.
        if errors:
            raise errors[0]
    finally:
        for lane in lanes:
            lane.cancelled = True
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread, lane in zip(threads, lanes, strict=True):
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
            lane.stop()
