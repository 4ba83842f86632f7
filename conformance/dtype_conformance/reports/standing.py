"""How a check stands as a test, for the outputs that CI reads: JUnit and pytest."""

import io
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rich.console import Console

from dtype_conformance.baseline import Baseline
from dtype_conformance.report import Report, Result, why_not_judged
from dtype_conformance.reports.terminal import print_failures


class Standing(NamedTuple):
    kind: Literal["passed", "skipped", "known", "failure", "error"]
    message: str = ""


def standing(result: Result, baseline: Baseline | None, required: bool = False) -> Standing:
    """A failure or an error here is what makes `check` exit with 1."""
    problem = baseline.problem(result) if baseline else None
    if result.is_failure:
        if baseline and not problem:
            return Standing("known", _joined("known failure", baseline.known[result.id].reason))
        assert result.example is not None
        seen = f"got {result.example.got}"
        if result.example.expected:
            seen = f"expected {result.example.expected}, {seen}"
        kind: Literal["failure", "error"] = "failure" if result.verdict == "failed" else "error"
        return Standing(kind, _joined(problem, result.example.input, seen))
    if problem:
        return Standing("failure", baseline_message(_joined(problem, result.detail)))
    if required and (why := why_not_judged(result)):
        return Standing("failure", f"required, but not judged: {why}")
    if result.verdict == "passed":
        return Standing("passed")
    return Standing("skipped", _joined(result.verdict, result.detail))


def baseline_message(problem: str) -> str:
    return f"{problem}. If this is meant, run `dtypeproof check` with --update-baseline."


def failure_text(report: Report, result: Result, command: Sequence[str]) -> str:
    """What the terminal shows for this failure. `command` reruns it when `-k` is added."""
    text = io.StringIO()
    print_failures(Console(file=text, color_system=None), report, [result], command)
    lines = text.getvalue().splitlines()
    return "\n".join(lines if command else lines[:-1])


def _joined(*parts: str | None) -> str:
    return ": ".join(filter(None, parts))
