"""Reports side by side, in the terminal and as Markdown. Both show the same tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtype_conformance.display.console import Console, Styled
from dtype_conformance.reports import differences, markdown
from dtype_conformance.reports.matrix import LEGEND, Column, build_matrix
from dtype_conformance.reports.terminal import print_title

_DIFFERENCES = "Where they conform and still disagree"
_SAME_INPUTS = "Which give the same bytes, and where they first part"
_NO_DIFFERENCE = "No such input was seen."


class _Table(NamedTuple):
    head: list[str]
    body: list[list[str]]


def print_comparison(console: Console, compared: Sequence[Column]) -> None:
    for table in _matrix_tables(compared, "ok", "FAIL"):
        console.columns(table.head, [[_styled(text) for text in row] for row in table.body])
        console.line()
    console.line((LEGEND, "dim"))
    if len(compared) > 1:
        console.line()
        console.line((_DIFFERENCES, "bold"))
        _print_rows(console, compared, found := _differences(compared))
        if not found:
            console.line(_NO_DIFFERENCE)
    if whole := differences.same_inputs([column.report for column in compared]):
        console.line()
        console.line((_SAME_INPUTS, "bold"))
        _print_rows(console, compared, whole)
    for column in compared:
        if column.report.findings:
            console.line()
            console.line((f"The faults of {column.name}", "bold"))
        for finding in column.report.findings:
            print_title(console, finding, indent="  ")
    console.line()
    console.columns(*_verdicts(compared))


def comparison_markdown(compared: Sequence[Column]) -> str:
    faults = [
        [column.name, finding.severity, markdown.Prose(finding.title), finding.reach]
        for column in compared
        for finding in column.report.findings
    ]
    tables = [_verdicts(compared)]
    tables += [_Table(["", "severity", "fault", "reach"], faults)] if faults else []
    tables += _matrix_tables(compared, "✓", "✗")
    parts = ["## dtypeproof", *map(_markdown, tables), LEGEND]
    if len(compared) > 1:
        body = [[subject, *answers] for subject, answers in _differences(compared)]
        table = _Table(["", *(column.name for column in compared)], body)
        parts += [f"### {_DIFFERENCES}", _markdown(table) if body else _NO_DIFFERENCE]
    if whole := differences.same_inputs([column.report for column in compared]):
        body = [[subject, *answers] for subject, answers in whole]
        table = _Table(["", *(column.name for column in compared)], body)
        parts += [f"### {_SAME_INPUTS}", _markdown(table)]
    return "\n\n".join(parts) + "\n"


def _print_rows(console: Console, compared: Sequence[Column], rows: list[differences.Row]) -> None:
    for subject, answers in rows:
        console.line(subject)
        for answer in dict.fromkeys(filter(None, answers)):
            names = [c.name for c, own in zip(compared, answers, strict=True) if own == answer]
            console.line(f"  {', '.join(names)}: ", (answer, "cyan"))


def _verdicts(compared: Sequence[Column]) -> _Table:
    body = [
        [name, report.verdict, *map(str, report.summary.values()), report.profile, report.library]
        for name, report, *_ in compared
    ]
    return _Table(["", "verdict", *compared[0].report.summary, "profile", "library"], body)


def _matrix_tables(compared: Sequence[Column], passes: str, fails: str) -> Iterator[_Table]:
    for area, table in build_matrix(compared).items():
        body = [[dtype, *(c.text(passes, fails) for c in cells)] for dtype, cells in table.items()]
        yield _Table([area, *(column.name for column in compared)], body)


def _differences(compared: Sequence[Column]) -> list[differences.Row]:
    """The conventions that differ, and one input for each rule that is left open."""
    reports = [column.report for column in compared]
    return [row for row in differences.conventions(reports) if row.differs] + [
        first._replace(subject=f"{rule}, as in {first.subject}")
        for rule, _, (first, *_) in differences.disagreements(reports)
    ]


def _styled(text: str) -> Styled:
    return text, {"ok": "green", "FAIL": "bold red"}.get(text.partition(" ")[0], "")


def _markdown(table: _Table) -> str:
    return markdown.table(*table)
