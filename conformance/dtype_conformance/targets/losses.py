"""Count an implementation's crashes and hangs, and know when to stop calling it."""

from collections import Counter
from collections.abc import Iterable

from dtype_spec.calls import Answer, Call, Status
from dtype_spec.operations import OPERATIONS

# A check goes on after a crash, so that one bad input hides no other. A hang ends it at once.
CRASHES_IN_A_CHECK = 3
# In a row, with no round trip of that operation completed in between. Past these it is given up.
OPERATION_LIMITS: dict[Status, int] = {"timeout": 3, "crashed": 50}
# Past these the whole run is given up.
HANGS_IN_A_ROW = 6
HANGS_IN_ALL = 12
# An operation is known to crash on a kind of input once it has done so this often.
_CRASHES_OF_A_KIND = 2


class Losses:
    def __init__(self) -> None:
        self._streaks: Counter[tuple[str, Status]] = Counter()
        self._hangs = self._hangs_in_a_row = 0
        self._crashes_by_kind: Counter[tuple[str, str]] = Counter()
        self.start_check()

    def start_check(self) -> None:
        self._crashes = 0
        # Each check makes its first call of such a kind, as its dtypes may fare differently.
        self._known_crashes: dict[tuple[str, str], Answer] = {}

    @property
    def may_go_on(self) -> bool:
        """Whether the check at hand may cost another process."""
        return self._crashes < CRASHES_IN_A_CHECK

    def known_crash(self, call: Call) -> Answer | None:
        """The crash that this call is counted as, without being made."""
        return self._known_crashes.get(_kind_of(call)) if self._known_crashes else None

    def record(self, last_call: Call, answer: Answer) -> None:
        """Note how a round trip ended."""
        op, is_hang = last_call.op, answer.status == "timeout"
        self._hangs += is_hang
        self._hangs_in_a_row = self._hangs_in_a_row + 1 if is_hang else 0
        if not answer.is_fatal:
            for status in OPERATION_LIMITS:
                self._streaks[op, status] = 0
            return
        self._streaks[op, answer.status] += 1
        kind = _kind_of(last_call)
        self._crashes_by_kind[kind] += 1
        if is_hang:
            self._crashes += CRASHES_IN_A_CHECK
        elif kind[1] and self._crashes_by_kind[kind] >= _CRASHES_OF_A_KIND:
            self._known_crashes[kind] = answer
        else:
            self._crashes += 1

    def why_given_up(self, ops: Iterable[str]) -> str | None:
        for op in ops:
            for status, limit in OPERATION_LIMITS.items():
                if self._streaks[op, status] >= limit:
                    how = "hung" if status == "timeout" else status
                    return f"`{op}` {how} {limit} times in a row"
            if self._hangs_in_a_row >= HANGS_IN_A_ROW or self._hangs >= HANGS_IN_ALL:
                return f"it hung {self._hangs} times"
        return None


def _kind_of(call: Call) -> tuple[str, str]:
    """The operation, and what sets this input apart from an ordinary one, if anything does."""
    operation = OPERATIONS[call.op]
    if operation.is_large(call.args):
        return call.op, "large"
    if operation.is_empty(call.args):
        return call.op, "empty"
    if any(type(arg) is tuple and min(arg, default=0) < 0 for arg in call.args.values()):
        return call.op, "negative"  # such as a stride
    return call.op, ""
