"""All that is known of one run of `check`. It is stored as it is, as JSON."""

from typing import Literal

from msgspec import Struct

from dtype_conformance.display.words import listed, plural
from dtype_conformance.finding.finding import Finding
from dtype_conformance.judging.result import Result, Verdict

REPORT_SCHEMA = 1


class Diagnosis(Struct):
    """A finding, for programs that were written before there were findings."""

    text: str
    checks: list[str]  # the failures that it speaks of


class RuleText(Struct):
    text: str
    source: str


class Run(Struct, kw_only=True):
    schema: int = REPORT_SCHEMA
    target: str
    library: str
    profile: str
    environment: dict[str, str]
    summary: dict[Verdict, int]
    findings: list[Finding] = []
    conventions: dict[str, str]
    # For each operation that declined all that it was asked, the call nearest to an ordinary one.
    declined: dict[str, str] = {}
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
        if not self.declined:
            return self._against_the_profile()
        ops = listed([f"`{op}`" for op in self.declined], most=4)
        op, call = next(iter(self.declined.items()))
        example = call if len(self.declined) == 1 else f"`{op}` with {call}"
        return (
            f"{self._against_the_profile()}, and declined every call of {ops} (such as {example})"
        )

    def _against_the_profile(self) -> str:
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
