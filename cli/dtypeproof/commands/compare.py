"""`dtypeproof compare`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from dtype_conformance.reports.comparison import comparison_markdown, print_comparison
from dtype_conformance.reports.matrix import Column
from dtype_conformance.reports.page import report_page
from dtype_conformance.reports.saved import narrowed, read_report
from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.api import diagnose, opened
from dtypeproof.output import stdout, with_progress, write_report
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled


@click.command(epilog=f"{options.TARGET_HELP} It may also be the .json report of a check.")
@click.argument("names", metavar="TARGET...", nargs=-1, required=True)
@options.profile
@options.pattern
@options.spec
@options.python
@options.timeout
@options.html
@options.file("--markdown", "Write the tables as Markdown.")
def run(
    names: Sequence[str],
    profile: str | None,
    pattern: Sequence[str],
    spec_paths: Sequence[Path],
    python: Path | None,
    timeout: float | None,
    html_path: Path | None,
    markdown_path: Path | None,
) -> int:
    spec = load_spec(spec_paths)
    outputs = {"--html": html_path, "--markdown": markdown_path}
    require_separate(outputs, [*names, python, *spec.files.values()])
    # Every name is looked at before the first long run.
    saved = {name: read_report(Path(name)) for name in names if name.lower().endswith(".json")}
    live = {name: find_target(name, None, python, timeout) for name in names if name not in saved}
    for name, report in saved.items():
        if profile and profile.lower() != report.profile.lower():
            raise NoVerdictError(f"{name} was checked against {report.profile}, not {profile}")
    saved_ids = [result.id for report in saved.values() for result in report.results]
    pattern = respelled(pattern, spec, saved_ids)

    uses = Counter([*live, *(report.target for report in saved.values())])
    columns = []
    for name in dict.fromkeys(names):
        if name in live:
            with opened(live[name], profile, spec_paths) as session:
                report = session.report(pattern, diagnose, with_progress)
            rerun = options.rerun_command(live[name], profile, spec_paths)
            columns.append(Column(name, report, rerun))
        else:
            report = narrowed(saved[name], pattern)
            columns.append(Column(report.target if uses[report.target] == 1 else name, report))

    print_comparison(stdout, columns)
    if html_path:
        write_report(html_path, report_page(columns))
    elif any(column.report.verdict == "fails" for column in columns):
        stdout.line(("--html FILE shows each fault in full.", "dim"))
    if markdown_path:
        write_report(markdown_path, comparison_markdown(columns))
    verdicts = {column.report.verdict for column in columns}
    failed = bool(verdicts - {"conforms", "nothing checked"})
    if idle := [column.name for column in columns if column.report.verdict == "nothing checked"]:
        message = f"nothing was checked of {', '.join(idle)}"
        if not failed:
            raise NoVerdictError(message)
        stdout.line(("note: ", "yellow"), message)
    return 1 if failed else 0
