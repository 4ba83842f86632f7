"""A mutation report as one HTML page."""

from dtype_conformance.reports.html import render_page
from dtype_mutations.report import MutationReport, area, by_area
from dtype_spec.model import Spec


def mutation_page(report: MutationReport, spec: Spec, matrix: bool, is_builtin: bool = True) -> str:
    cases = sorted(report.cases)
    starts = {area(case): column for column, case in reversed(list(enumerate(cases)))}
    return render_page(
        __package__,
        "mutation.html",
        report=report,
        areas=by_area(report.worth_listing),
        spec=spec,
        matrix=matrix,
        is_builtin=is_builtin,
        columns={case: column for column, case in enumerate(cases)},
        area_starts=sorted((column, name) for name, column in starts.items()),
    )
