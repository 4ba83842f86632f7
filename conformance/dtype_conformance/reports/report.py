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
from dtype_conformance.words import plural, some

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
    dtypes: list[str] = []  # that its checks name
    wrong: int = 0  # the inputs that it accounts for
    inputs: int = 0  # all the inputs of its checks
    steps: int | None = None  # its largest error, if steps of the result's dtype measure that
    description: str = ""  # what was seen, if the fault has no name
    fix: str = ""
    public_bug: str = ""
    reproduction: str = ""  # lines that show it without dtypeproof
    language: str = ""  # of those lines: "python", "c" or "sh"

    @property
    def reach(self) -> str:
        """How far it reaches, in words."""
        parts = [plural(len(self.checks), "check")]
        if self.inputs and self.severity != "crash":
            share = f"{float(f'{100 * self.wrong / self.inputs:.2g}'):g}%"
            parts.append(f"{self.wrong:,} of {plural(self.inputs, 'checked input')} ({share})")
        if self.steps and self.steps > 2**53:  # steps are counted in a float
            parts.append(f"off by up to {self.steps:.1e} steps")
        elif self.steps:
            parts.append(f"off by up to {plural(self.steps, 'step')}")
        return "; ".join(filter(None, [", ".join(parts), some(self.dtypes, 4)]))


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
    def headline(self) -> str:
        """The verdict, as a sentence that goes on from the target's name."""
        against = f"profile {self.profile}"
        if self.verdict == "fails":
            return f"fails {against}, with {plural(len(self.findings), 'fault')}"
        return {
            "conforms": f"passes {against}",
            "incomplete": f"was not checked in full against {against}",
            "nothing checked": f"answers nothing that {against} judges",
        }[self.verdict]

    @property
    def new_findings(self) -> list[Finding]:
        """Those that a baseline does not accept in full."""
        known = {result.id for result in self.results if result.known is not None}
        return [finding for finding in self.findings if not known.issuperset(finding.checks)]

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
    ranks = get_args(Severity)
    return sorted(findings, key=lambda f: (ranks.index(f.severity), -len(f.checks), f.title))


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
