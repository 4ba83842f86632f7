"""`dtypeproof compare`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.reports.comparison import comparison_markdown, print_comparison
from dtype_conformance.reports.matrix import Column
from dtype_conformance.reports.page import report_page
from dtype_conformance.reports.saved import narrowed, read_report
from dtype_conformance.reports.text import line
from dtype_conformance.targets import find_target
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.checking import checked
from dtypeproof.output import stdout, write_report
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled


def run(
    names: Annotated[
        list[str],
        typer.Argument(metavar="TARGET", help="As for check, or the .json report of a check."),
    ],
    profile: options.ProfileOption = None,
    pattern: options.PatternOption = None,
    spec_paths: options.SpecOption = None,
    python: options.PythonOption = None,
    timeout: options.TimeoutOption = None,
    html_path: options.HtmlOption = None,
    markdown_path: Annotated[
        Path | None,
        typer.Option("--markdown", metavar="FILE", help="Write the tables as Markdown."),
    ] = None,
) -> None:
    """Set implementations side by side, by dtype and area."""
    spec = load_spec(spec_paths or ())
    outputs = {"--html": html_path, "--markdown": markdown_path}
    require_separate(outputs, [*names, python, *spec.files.values()])
    # Every name is looked at before the first long run.
    saved = {name: read_report(Path(name)) for name in names if name.lower().endswith(".json")}
    live = {name: find_target(name, python) for name in names if name not in saved}
    for name, report in saved.items():
        if profile and profile.lower() != report.profile.lower():
            raise NoVerdictError(f"{name} was checked against {report.profile}, not {profile}")
    saved_ids = [result.id for report in saved.values() for result in report.results]
    pattern = respelled(pattern, [*spec.rules, *spec.cases, *spec.grid_points, *saved_ids])

    rerun = partial(options.command_line, "check", profile=profile, python=python, spec=spec_paths)
    uses = Counter([*live, *(report.target for report in saved.values())])
    columns = []
    for name in dict.fromkeys(names):
        if name in live:
            report = checked(live[name], spec, profile, pattern, timeout, diagnosed=bool(html_path))
            columns.append(Column(name, report, rerun(name)))
        else:
            report = narrowed(saved[name], pattern)
            columns.append(Column(report.target if uses[report.target] == 1 else name, report))

    print_comparison(stdout, columns)
    if html_path:
        write_report(html_path, report_page(columns))
    elif any(column.report.verdict == "fails" for column in columns):
        line(stdout, ("--html FILE shows each failure.", "dim"))
    if markdown_path:
        write_report(markdown_path, comparison_markdown(columns))
    verdicts = {column.report.verdict for column in columns}
    failed = bool(verdicts - {"conforms", "nothing checked"})
    if idle := [column.name for column in columns if column.report.verdict == "nothing checked"]:
        message = f"nothing was checked of {', '.join(idle)}"
        if not failed:
            raise NoVerdictError(message)
        line(stdout, ("note: ", "yellow"), message)
    raise typer.Exit(1 if failed else 0)
