"""One report, or several side by side, as an HTML page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtype_conformance.judging.result import Result
from dtype_conformance.reports import differences
from dtype_conformance.reports.drawings import drawings
from dtype_conformance.reports.html import render_page
from dtype_conformance.reports.matrix import LEGEND, Column, Matrix, build_matrix
from dtype_conformance.reports.wording import details


class _FailingCell(NamedTuple):
    anchor: str
    place: str
    failures: list[Result]  # the smallest example first


def report_page(columns: Sequence[Column]) -> str:
    reports = [column.report for column in columns]
    matrix = build_matrix(columns)
    return render_page(
        __package__,
        "report.html",
        columns=columns,
        matrix=matrix,
        legend=LEGEND,
        failing=[list(_failing_cells(matrix, index)) for index in range(len(columns))],
        conventions=differences.conventions(reports),
        habits=differences.habits(reports),
        disagreements=differences.disagreements(reports),
        same_inputs=differences.same_inputs(reports),
        anchor=_anchor,
        drawings=drawings,
        details=details,
    )


def _anchor(index: int, area: str, dtype: str) -> str:
    return f"failures-{index}-{area}-{dtype}".replace(" ", "-")


def _failing_cells(matrix: Matrix, index: int) -> Iterator[_FailingCell]:
    for area, rows in matrix.items():
        for dtype, cells in rows.items():
            if failures := cells[index].failures:
                failures.sort(key=lambda result: result.example.size if result.example else 0)
                yield _FailingCell(_anchor(index, area, dtype), f"{area}: {dtype}", failures)
