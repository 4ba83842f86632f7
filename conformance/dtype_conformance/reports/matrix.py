"""Reports side by side: for each area and dtype, how each implementation fared."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dtype_conformance.judging.result import Result
from dtype_conformance.reports.report import Report, summarize
from dtype_spec.dtypes import GROUPS
from dtype_spec.operations import AREA_OF, AREAS, OPERATIONS

_AREAS = [area.TITLE for area in AREAS.values()]
_NAMED = ["bool", "bool1", *GROUPS["floats"], *GROUPS["integers"], "sym_int32"]
_NAMED += [*GROUPS["blocks"], *GROUPS["ggml-all"]]
_NO_DTYPE = "no dtype"

LEGEND = (
    "A cell counts the checks that passed, or that failed. A cast counts under its target. "
    '"open" means observed but not judged, and "-" means unsupported or outside the profile.'
)


class Column(NamedTuple):
    """One implementation."""

    name: str
    report: Report
    command: Sequence[str] = ()  # reruns a check, given `-k`


class Cell(NamedTuple):
    results: list[Result]

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.is_failure]

    @property
    def passed(self) -> int:
        return summarize(self.results)["passed"]

    def text(self, passes: str, fails: str) -> str:
        """The cell in words, after the mark that is given for its state."""
        if failed := len(self.failures):
            return f"{fails} {failed} of {failed + self.passed}"
        if self.passed:
            return f"{passes} {self.passed}"
        return "open" if summarize(self.results)["unspecified"] else "-"


Matrix = dict[str, dict[str, list[Cell]]]


def build_matrix(columns: Sequence[Column]) -> Matrix:
    """A cell for each column, by area and dtype. A dtype that none of them has is left out."""
    rows: dict[tuple[str, str], list[Cell]] = defaultdict(lambda: [Cell([]) for _ in columns])
    for index, column in enumerate(columns):
        for result in column.report.results:
            rows[_area(result), _family(result)][index].results.append(result)
    matrix: Matrix = defaultdict(dict)
    for area, dtype in sorted(rows, key=_place):
        if any(r.verdict != "unsupported" for cell in rows[area, dtype] for r in cell.results):
            matrix[area][dtype] = rows[area, dtype]
    return dict(matrix)


def _area(result: Result) -> str:
    """A report of a later release may have operations that this one lacks."""
    return str(AREAS[AREA_OF[result.op]].TITLE) if result.op in AREA_OF else "other"


def _family(result: Result) -> str:
    """The hundreds of odd widths share four rows."""
    if not result.dtypes:
        return _NO_DTYPE
    has_target = result.op in OPERATIONS and "target" in OPERATIONS[result.op].parameters
    dtype = result.dtypes[-1 if has_target else 0]
    return dtype if dtype in _NAMED else re.sub(r"^(u?int|a?sym)\d+$", r"\1N", dtype)


def _place(row: tuple[str, str]) -> tuple[int, bool, int, str]:
    area, dtype = row
    rank = _NAMED.index(dtype) if dtype in _NAMED else len(_NAMED)
    return [*_AREAS, "other"].index(area), dtype == _NO_DTYPE, rank, dtype
