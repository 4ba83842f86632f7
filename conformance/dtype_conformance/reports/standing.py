"""How a check stands as a test, for the outputs that CI reads: JUnit and pytest."""

import io
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dtype_conformance.display.console import Console
from dtype_conformance.finding.finding import Finding
from dtype_conformance.judging.result import Result
from dtype_conformance.reports.run import RuleText
from dtype_conformance.reports.terminal import print_findings


class Standing(NamedTuple):
    kind: Literal["passed", "skipped", "known", "failure", "error"]
    message: str = ""


def standing(result: Result) -> Standing:
    """A failure or an error here is what makes `check` exit with 1."""
    if result.known is not None:
        return Standing("known", _joined("known failure", result.known))
    if result.is_failure:
        assert result.example is not None
        seen = f"got {result.example.got}"
        if result.example.expected:
            seen = f"expected {result.example.expected}, {seen}"
        kind: Literal["failure", "error"] = "failure" if result.verdict == "failed" else "error"
        return Standing(kind, _joined(result.departure, result.example.input, seen))
    if result.departure:
        advice = "If this is meant, run `dtypeproof check` with --update-baseline."
        return Standing("failure", f"{_joined(result.departure, result.detail)}. {advice}")
    if result.unmet:
        return Standing("failure", f"required, but not judged: {result.unmet}")
    if result.verdict == "passed":
        return Standing("passed")
    return Standing("skipped", _joined(result.verdict, result.detail))


def failure_text(
    check: str, findings: Sequence[Finding], rules: Mapping[str, RuleText], command: Sequence[str]
) -> str:
    """What the terminal shows of the findings that a check is in."""
    # The first check is the one to rerun, and the reach counts them all.
    own = [
        replace(finding, checks=[check, *(other for other in finding.checks if other != check)])
        for finding in findings
        if check in finding.checks
    ]
    text = io.StringIO()
    print_findings(Console(text), own, rules, command)
    return text.getvalue().strip()


def _joined(*parts: str | None) -> str:
    return ": ".join(filter(None, parts))
