"""One report, or several side by side, as an HTML page."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtype_conformance.judging.result import Result
from dtype_conformance.reports import differences
from dtype_conformance.reports.drawings import drawings
from dtype_conformance.reports.html import render_page
from dtype_conformance.reports.matrix import LEGEND, Cell, Column, Matrix, build_matrix


class _FailingCell(NamedTuple):
    anchor: str
    place: str
    groups: list[list[Result]]  # by rule and verdict, each with its smallest example first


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
        anchor=_anchor,
        subject=differences.subject,
        drawings=drawings,
        shell=shlex.join,
    )


def _anchor(index: int, area: str, dtype: str) -> str:
    return f"failures-{index}-{area}-{dtype}".replace(" ", "-")


def _failing_cells(matrix: Matrix, index: int) -> Iterator[_FailingCell]:
    for area, rows in matrix.items():
        for dtype, cells in rows.items():
            if groups := _groups(cells[index]):
                place = f"{area}: {dtype}"
                yield _FailingCell(_anchor(index, area, dtype), place, groups)


def _groups(cell: Cell) -> list[list[Result]]:
    groups = defaultdict(list)
    for result in sorted(cell.failures, key=lambda r: r.example.size if r.example else 0):
        groups[result.rule, result.verdict].append(result)
    return list(groups.values())
