"""A mutant of mutmut's may loop for ever or fill the memory, and it runs in this process."""

import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager

CPU_SECONDS = 60
MEMORY_BYTES = 3 * 2**30


class OutOfTime(BaseException):
    """Not an `Exception`, which would be taken for the mutant's answer."""


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


@contextmanager
def limited_time() -> Iterator[None]:
    signal.signal(signal.SIGVTALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _out_of_time(*_: object) -> None:
    raise OutOfTime
