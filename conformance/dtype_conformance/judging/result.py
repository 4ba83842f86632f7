"""What became of one check. It is stored as it is, in a report's JSON."""

from typing import Any, Literal

from msgspec import Struct

from dtype_spec.operations import OPERATIONS

Verdict = Literal["passed", "failed", "crashed", "unsupported", "unspecified"]


class WrongMap(Struct):
    """Where the wrong elements of a matrix lie."""

    shape: tuple[int, int]
    rows: list[str]  # a mark for each cell: "." if none of it is wrong, "#" if most, or else "+"


class Example(Struct, omit_defaults=True):
    """One input and what became of it, in words and as data."""

    input: str
    expected: str
    got: str
    size: int  # orders examples, the smallest first
    note: str = ""
    # As a call in a case file, with the answer under "got". None if it is very long.
    call: dict[str, Any] | None = None
    map: WrongMap | None = None


class Result(Struct, omit_defaults=True):
    id: str
    rule: str
    verdict: Verdict
    op: str
    dtypes: tuple[str, ...]
    inputs: int = 0  # how many were answered
    wrong: int = 0
    detail: str = ""
    example: Example | None = None
    judged: bool = True  # False if the profile leaves its rule open
    fingerprint: str = ""  # of a failure: it changes with the wrong inputs and their answers
    known: str | None = None  # the baseline's reason, if that accepts this failure
    departure: str | None = None  # how it departs from the baseline
    is_spared: bool = False  # it was not asked, as the call would have taken too long
    unmet: str | None = None  # why it was not judged, if it is required

    @property
    def subject(self) -> str:
        """What was called: "nbytes", or "float32 -> bfloat16"."""
        converts = self.op in OPERATIONS and OPERATIONS[self.op].converts
        return " -> ".join(self.dtypes) if converts else self.op

    @property
    def is_failure(self) -> bool:
        return self.verdict in ("failed", "crashed")

    @property
    def is_red(self) -> bool:
        """Whether it makes the run fail."""
        return bool(self.departure or self.unmet or (self.is_failure and self.known is None))

    @property
    def why_not_judged(self) -> str | None:
        if not self.judged and not self.is_failure:
            return "the profile leaves it open"
        return f"unsupported: {self.detail}" if self.verdict == "unsupported" else None
