"""How long to wait for an implementation before it counts as hung."""

import os

# Long enough for a call that compiles its kernel first.
CALL_SECONDS = 30.0
# Once it has hung, it gets this long, or three times its slowest answer so far.
AFTER_A_HANG_SECONDS = 10.0
LOAD_SECONDS = 60.0
# With a time-out that the user set, loading may take this many times as long as a call.
LOAD_FACTOR = 6
MOST_BUSY_FACTOR = 4.0
_CORES = os.cpu_count() or 1


class TimeLimit:
    def __init__(self, fixed: float | None) -> None:
        """A `fixed` limit is the user's own, and is never stretched or shortened."""
        self.fixed = fixed
        self.has_hung = False
        self._slowest = 0.0

    def note_answer(self, seconds: float) -> None:
        self._slowest = max(self._slowest, seconds)

    def for_call(self) -> float:
        if self.fixed:
            return self.fixed
        seconds = AFTER_A_HANG_SECONDS if self.has_hung else CALL_SECONDS
        return max(seconds * _busy_factor(), 3 * self._slowest)

    def for_loading(self) -> float:
        return LOAD_FACTOR * self.fixed if self.fixed else LOAD_SECONDS * _busy_factor()


def _busy_factor() -> float:
    """How many times slower than usual a process runs, when others compete for the cores."""
    waiting = os.getloadavg()[0] / _CORES
    return min(max(round(waiting), 1), MOST_BUSY_FACTOR)
