"""The report of a `check`: the one value that every output is made from, and its JSON form."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, get_args

from msgspec import Struct

REPORT_SCHEMA = 1

Verdict = Literal["passed", "failed", "crashed", "unsupported", "unspecified"]


class Example(Struct, omit_defaults=True):
    """One input and what became of it, in words and as data."""

    input: str
    expected: str
    got: str
    size: int  # orders the examples of one rule, the smallest first
    note: str = ""
    # As a call in a case file, with the answer under "got". None if it is very long.
    call: dict[str, Any] | None = None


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

    @property
    def is_failure(self) -> bool:
        return self.verdict in ("failed", "crashed")


class Diagnosis(Struct, omit_defaults=True):
    text: str
    checks: list[str]  # the failures that it speaks of


class RuleText(Struct):
    text: str
    source: str


class Report(Struct, kw_only=True):
    schema: int = REPORT_SCHEMA
    target: str
    library: str
    profile: str
    environment: dict[str, str]
    summary: dict[Verdict, int]
    conventions: dict[str, str]
    notes: list[str]
    not_run: list[str]  # the checks that were given up on, which have no result
    diagnoses: list[Diagnosis]
    rules: dict[str, RuleText]
    results: list[Result]
    unmet: dict[str, str] = {}  # the checks that --require names and that were not judged, and why

    @property
    def verdict(self) -> Literal["conforms", "fails", "incomplete", "nothing checked"]:
        if self.summary["failed"] or self.summary["crashed"]:
            return "fails"
        if self.not_run or self.unmet:
            return "incomplete"
        return "conforms" if self.summary["passed"] else "nothing checked"


def why_not_judged(result: Result) -> str | None:
    if not result.judged and not result.is_failure:
        return "the profile leaves it open"
    return f"unsupported: {result.detail}" if result.verdict == "unsupported" else None


def summarize(results: Iterable[Result]) -> dict[Verdict, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in get_args(Verdict)}
