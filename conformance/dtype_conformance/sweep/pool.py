"""Share a sweep's pieces among the cores of this machine."""

import os
import queue
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import copy_context

from dtype_conformance.sweep.process import SweepProcess, Update
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CHUNK, STRETCH, boundary_after
from dtype_conformance.sweep.tally import Span, size
from dtype_conformance.targets.target import Target

# With several pieces each, workers of unequal speed still end together.
_PIECES_A_WORKER = 4
_GRACE_SECONDS = 1.0


def process_count(inputs: int, jobs: int | None) -> int:
    """One for each job or core, if there is a chunk for each."""
    chunks = max(inputs // CHUNK, 1)
    return min(jobs or core_count(), chunks)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cut(spans: Sequence[Span], workers: int, longest: int) -> list[Span]:
    """Pieces that cover the spans, cut at the multiples of one power of two."""
    share = max(size(spans) // (workers * _PIECES_A_WORKER), CHUNK)
    length = min(2 ** (share.bit_length() - 1), longest)
    return [
        (max(start, stop - length), min(stop, end))
        for start, end in spans
        for stop in range(boundary_after(start, length), end + length, length)
    ]


@contextmanager
def started_processes(target: Target, count: int) -> Iterator[list[SweepProcess]]:
    processes = [SweepProcess(target) for _ in range(count)]
    with ExitStack() as stack:
        for process in processes:
            stack.enter_context(process)
            process.start()
        yield processes


def sweep_here(
    processes: Sequence[SweepProcess], question: Question, spans: Sequence[Span]
) -> Generator[Update, None, None]:
    """The updates as they come. The first process is loaded, and the others must be like it."""
    # A piece has a cost of its own, and only several workers need short ones to end together.
    longest = STRETCH if len(processes) == 1 else STRETCH // 8
    pieces = iter(cut(spans, len(processes), longest))  # which all the threads take from
    updates: queue.SimpleQueue[Update | None] = queue.SimpleQueue()
    errors: list[Exception] = []

    def work(process: SweepProcess) -> None:
        try:
            if process is not processes[0]:
                process.library = processes[0].greeting.library
                process.require_loaded()
            for piece in pieces:
                if errors:
                    break
                for update in process.sweep(question, piece):
                    updates.put(update)
                    if process.cancelled:
                        return
        except Exception as error:
            errors.append(error)
        updates.put(None)

    # Each thread takes the spec's definitions with it.
    threads = [
        threading.Thread(target=copy_context().run, args=(work, process), daemon=True)
        for process in processes
    ]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            yield from iter(updates.get, None)
        # Only now: the other processes' pieces may have held wrong answers.
        if errors:
            raise errors[0]
    finally:
        for process in processes:
            process.cancelled = True
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread, process in zip(threads, processes, strict=True):
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
            process.stop()
