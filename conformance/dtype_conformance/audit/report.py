"""All that is known of one audit. It is stored as it is, as JSON."""

import io
from collections import Counter
from typing import Literal

from msgspec import Struct

from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural, some
from dtype_conformance.finding.finding import Severity

AUDIT_SCHEMA = 1
# Without a source, a tensor has passed once it has shown no fault of its own.
Status = Literal["passed", "failed", "not paired", "not decoded"]


class AuditFinding(Struct, kw_only=True):
    """One fault, across all the tensors that show it."""

    fault: str  # the id of its cause
    title: str
    severity: Severity
    tensors: list[str]  # by their names in the file. Damage to a header may name none.
    first: str = ""  # where the first wrong block is
    description: str = ""  # what was seen in the first tensor

    def details(self, most_names: int = 4) -> list[tuple[str, str]]:
        """Labelled lines. An empty one is to be left out."""
        names = some(self.tensors, most_names)
        return [("tensors", names), ("first", self.first), ("seen", self.description)]


class TensorResult(Struct, kw_only=True):
    name: str
    dtype: str
    shape: list[int]
    status: Status
    sources: list[str] = []
    cast: str = ""
    # RMS errors, as shares of the source's RMS. One that is not finite is None.
    error: float | None = None
    expected: float | None = None
    wrong_blocks: int = 0  # of a tensor that is not quantised, wrong elements
    notes: list[str] = []


class AuditReport(Struct, kw_only=True):
    """What an audit found. `ok` is its verdict, and `findings` are the faults, the worst first."""

    schema: int = AUDIT_SCHEMA
    command: Literal["audit"] = "audit"
    file: str
    source: str | None
    decoder: str | None
    environment: dict[str, str]
    summary: dict[Status, int]
    findings: list[AuditFinding]
    notes: list[str]
    tensors: list[TensorResult]

    @property
    def ok(self) -> bool:
        """Whether `dtypeproof audit` would exit with 0."""
        return not self.findings

    @property
    def headline(self) -> str:
        """The verdict, as a sentence that goes on from the file's name."""
        against = f"against {self.source}" if self.source else "on its own"
        verdict = f"passes its audit {against}"
        if self.findings:
            verdict = f"fails its audit {against}, with {plural(len(self.findings), 'fault')}"
        if self.findings and all(f.fault.startswith("decoder") for f in self.findings):
            verdict = f"{verdict} of the decoder {self.decoder}, and none of the file"
        gaps = [
            f"{plural(count, 'tensor')} could not be {status.removeprefix('not ')}"
            for status, count in self.summary.items()
            if count and status.startswith("not ")
        ]
        return ", and ".join([verdict, *gaps])

    def __repr__(self) -> str:
        text = io.StringIO()
        print_audit(Console(text), self)
        return text.getvalue()


def percent(share: float | None) -> str:
    return "" if share is None else f"{float(f'{100 * share:.3g}'):g}%"


def by_dtype(report: AuditReport) -> list[list[str]]:
    """A row for each dtype: its count of tensors, and its casts or its worst error."""
    rows = []
    for dtype, count in Counter(tensor.dtype for tensor in report.tensors).most_common():
        own = [tensor for tensor in report.tensors if tensor.dtype == dtype]
        casts = Counter(tensor.cast for tensor in own if tensor.cast)
        said = ", ".join(f"{number} {cast}" for cast, number in casts.most_common())
        if not casts and (measured := [t for t in own if t.error and t.expected]):
            worst = max(measured, key=lambda t: (t.error or 0) / (t.expected or 1))
            said = (
                f"worst error {percent(worst.error)}, where {percent(worst.expected)} is expected"
            )
        rows.append([dtype, plural(count, "tensor"), said])
    return rows


def print_audit(console: Console, report: AuditReport, verbose: bool = False) -> None:
    console.line((report.file, "bold"), f" {report.headline}")
    for finding in report.findings:
        colour = "yellow" if finding.severity == "rounding" else "red"
        console.line()
        console.line((f"{finding.severity.upper():<11} ", f"bold {colour}"), finding.title)
        console.rows(finding.details(len(finding.tensors)) if verbose else finding.details())
    console.line()
    if verbose:
        body = [
            [t.name, t.dtype, t.status, percent(t.error), percent(t.expected), some(t.sources, 2)]
            for t in report.tensors
        ]
        console.columns(["tensor", "dtype", "verdict", "error", "expected", "source"], body)
        console.line()
    console.columns([], by_dtype(report))
    for note in report.notes:
        console.line(("note  ", "yellow"), note)
    counts = ", ".join(f"{count} {status}" for status, count in report.summary.items())
    console.line((counts, "bold green" if report.ok else "bold red"))
