"""Rows of the table, and the clocks that fill them."""

import resource
import statistics
import subprocess
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

ROUNDS = 3


class Row(NamedTuple):
    work: str
    beside: str
    ours: float
    theirs: float
    bound: Literal["at most", "faster", "adds at most"]
    target: float
    unit: str = "s"

    @property
    def ratio(self) -> float:
        if self.bound == "adds at most":
            return self.ours - self.theirs
        return self.ours / self.theirs if self.bound == "at most" else self.theirs / self.ours

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.target if self.bound == "faster" else self.ratio <= self.target


def table(rows: Sequence[Row]) -> str:
    lines = ["| work | beside | ratio | target | met |", "|---|---|---|---|---|"]
    for row in rows:
        ours, theirs = (f"{float(f'{n:.3g}'):,g} {row.unit}" for n in (row.ours, row.theirs))
        ratio, target = f"{row.ratio:.3g}x", f"at most {row.target:g}x"
        if row.bound == "faster":
            ratio, target = f"{ratio} faster", f"at least {row.target:g}x"
        if row.bound == "adds at most":
            ratio, target = f"{row.ratio:.2g} s more", f"at most {row.target:g} s more"
        cells = f"{row.work}: {ours}", f"{row.beside}: {theirs}", ratio, target
        lines.append(f"| {' | '.join(cells)} | {'yes' if row.is_met else 'NO'} |")
    return "\n".join(lines)


def in_turns(ours: Callable[[], float], theirs: Callable[[], float]) -> tuple[float, float]:
    """Measure each in turn, as a machine's speed drifts. The round of the median ratio counts."""
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    median = statistics.median_low(a / b for a, b in rounds)
    return next((a, b) for a, b in rounds if a / b == median)


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process, and of every process that the work starts and waits for."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = used()
    work()
    return used() - before


def wall_seconds(work: Callable[[], object]) -> float:
    before = time.perf_counter()
    work()
    return time.perf_counter() - before


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def side_by_side(*commands: Sequence[str]) -> None:
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    if any([process.wait() for process in processes]):  # noqa: C419
        raise SystemExit(f"this failed, so it has no time: {' '.join(commands[0])}")
