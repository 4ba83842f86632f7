"""When to stop calling an implementation that keeps hanging or crashing."""

from collections import Counter

from dtype_spec.calls import Status

# In a row, with no round trip of that operation completed in between. Past these it is given up.
OPERATION_LIMITS: dict[Status, int] = {"timeout": 3, "crashed": 50}
# Past these the whole run is given up.
HANGS_IN_A_ROW = 6
HANGS_IN_ALL = 12


class Patience:
    def __init__(self) -> None:
        self._streaks: Counter[tuple[str, Status]] = Counter()
        self._hangs_in_a_row = 0
        self._hangs = 0
        self.failed_restart: str | None = None  # why its process could not be started again

    def record(self, op: str, status: Status) -> None:
        """Note how a round trip ended."""
        if status in OPERATION_LIMITS:
            self._streaks[op, status] += 1
        else:
            for failure in OPERATION_LIMITS:
                self._streaks[op, failure] = 0
        self._hangs += status == "timeout"
        self._hangs_in_a_row = self._hangs_in_a_row + 1 if status == "timeout" else 0

    def why_given_up(self, op: str) -> str | None:
        if self.failed_restart:
            return self.failed_restart
        for status, limit in OPERATION_LIMITS.items():
            if self._streaks[op, status] >= limit:
                return f"`{op}` {'hung' if status == 'timeout' else status} {limit} times in a row"
        if self._hangs_in_a_row >= HANGS_IN_A_ROW or self._hangs >= HANGS_IN_ALL:
            return f"it hung {self._hangs} times"
        return None
