"""One fault, as every report shows it and stores it."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from dtype_conformance.display.words import plural, some
from dtype_conformance.judging.result import Example

Severity = Literal["crash", "wrong", "rounding"]
# A value that is further off than this is simply another value.
_MOST_TOLD_STEPS = 1000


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
    needs_extremes: bool = False  # it was seen only with numbers beyond 2^48, or under 2^-48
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
        if self.steps and self.steps <= _MOST_TOLD_STEPS:
            parts.append(f"off by up to {plural(self.steps, 'step')}")
        if self.needs_extremes:
            parts.append("only with extreme numbers")
        return "; ".join(filter(None, [", ".join(parts), some(self.dtypes, 4)]))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    ranks = get_args(Severity)

    def rank(finding: Finding) -> tuple[bool, int, int, str]:
        """What ordinary data can meet comes first."""
        severity = ranks.index(finding.severity)
        return finding.needs_extremes, severity, -len(finding.checks), finding.title

    return sorted(findings, key=rank)
