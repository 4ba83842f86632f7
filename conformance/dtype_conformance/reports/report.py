"""The report of a `check`: the one value that every output is made from, and its JSON form."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from dtype_conformance import VERSION
from dtype_conformance.judging.result import Example, Result, Verdict

REPORT_SCHEMA = 1

Severity = Literal["crash", "wrong", "rounding"]


class Finding(Struct, kw_only=True):
    """One fault, across all the checks that show it."""

    fault: str | None  # the id of the known fault
    title: str
    severity: Severity
    checks: list[str]  # the one with the smallest example comes first
    rule: str  # that the example breaks
    subject: str  # what the example calls
    example: Example
    description: str = ""  # what was seen, if the fault has no name
    fix: str = ""
    public_bug: str = ""


class Diagnosis(Struct):
    """A finding, for programs that were written before there were findings."""

    text: str
    checks: list[str]  # the failures that it speaks of


class RuleText(Struct):
    text: str
    source: str


class Report(Struct, kw_only=True):
    """What a run found. `ok` is its verdict, and `findings` are the faults, the worst first."""

    schema: int = REPORT_SCHEMA
    target: str
    library: str
    profile: str
    environment: dict[str, str]
    summary: dict[Verdict, int]
    findings: list[Finding] = []
    conventions: dict[str, str]
    notes: list[str]
    not_run: list[str]  # the checks that were given up on, which have no result
    diagnoses: list[Diagnosis] = []
    rules: dict[str, RuleText]
    results: list[Result]

    @property
    def verdict(self) -> Literal["conforms", "fails", "incomplete", "nothing checked"]:
        """How it stands against the spec, whatever a baseline accepts."""
        if self.summary["failed"] or self.summary["crashed"]:
            return "fails"
        if self.not_run or any(result.unmet for result in self.results):
            return "incomplete"
        return "conforms" if self.summary["passed"] else "nothing checked"

    @property
    def ok(self) -> bool:
        """Whether `dtypeproof check` would exit with 0."""
        is_red = bool(self.not_run) or any(result.is_red for result in self.results)
        return not is_red and self.verdict != "nothing checked"

    def __repr__(self) -> str:
        """What the terminal shows, which is what a notebook or a failed `assert` should show."""
        from dtype_conformance.reports.terminal import report_text

        return report_text(self)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (get_args(Severity).index(f.severity), -len(f.checks)))


def summarize(results: Iterable[Result]) -> dict[Verdict, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in get_args(Verdict)}


def environment() -> dict[str, str]:
    system = os.uname()
    # A library picks its vector code by the processor, so a fault may show on only some.
    info = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)", info.read_text() if info.exists() else "", re.M)
    cpu = named[1] if named else system.machine
    return {"dtypeproof": VERSION, "system": system.sysname, "machine": system.machine, "cpu": cpu}
