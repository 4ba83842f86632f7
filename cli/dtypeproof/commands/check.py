"""`dtypeproof check`."""

from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.baseline import Baseline, baseline_text, read_baseline, updated
from dtype_conformance.report import Report
from dtype_conformance.reports.junit import junit_text
from dtype_conformance.reports.matrix import Column
from dtype_conformance.reports.page import report_page
from dtype_conformance.reports.terminal import print_baseline_problems, print_report
from dtype_conformance.reports.text import line, plural
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.checking import checked
from dtypeproof.files import json_text, locked, write_text
from dtypeproof.output import stdout, write_report
from dtypeproof.overwriting import command_files, require_separate
from dtypeproof.spellings import respelled


def run(
    target: options.TargetArgument = None,
    command: options.CommandOption = None,
    profile: options.ProfileOption = None,
    pattern: options.PatternOption = None,
    spec_paths: options.SpecOption = None,
    python: options.PythonOption = None,
    timeout: options.TimeoutOption = None,
    baseline_path: Annotated[
        Path | None,
        typer.Option("--baseline", metavar="FILE", help="Fail only on a change from this file."),
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Write the baseline, keeping its reasons.")
    ] = False,
    required: Annotated[
        list[str] | None,
        typer.Option(
            "--require",
            metavar="PATTERN",
            help="Fail unless every check that matches, as for -k, is judged. Repeatable.",
        ),
    ] = None,
    json_path: options.JsonOption = None,
    junit_path: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", help="Write the report as JUnit XML.")
    ] = None,
    html_path: options.HtmlOption = None,
) -> None:
    """Check an implementation against the spec."""
    if update_baseline and baseline_path is None:
        raise NoVerdictError("--update-baseline needs --baseline FILE")
    spec = load_spec(spec_paths or ())
    outputs = {"--json": json_path, "--junit": junit_path, "--html": html_path}
    inputs = [target, python, *command_files(command), *spec.files.values()]
    if update_baseline:
        outputs["--baseline"] = baseline_path
    else:
        inputs.append(baseline_path)
    require_separate(outputs, inputs, has_target=bool(target or command))
    baseline = None
    if baseline_path and (baseline_path.exists() or not update_baseline):
        baseline = read_baseline(baseline_path)
    ids = [*spec.rules, *spec.cases, *spec.grid_points]
    pattern, required = respelled(pattern, ids), respelled(required, ids)

    chosen = options.chosen_target(target, command, python)
    report = checked(chosen, spec, profile, pattern, timeout, baseline, required=required)
    if target is None and command is None:
        report.notes.append("no TARGET was given, so this is dtypeproof's own reference")
    known: dict[str, str] = {}
    if baseline and baseline_path:
        baseline.require_profile(report.profile, baseline_path)
        known = baseline.reasons(report)
        if not update_baseline:
            report.notes += baseline.notes(report, complete=not pattern)

    rerun = options.command_line(
        "check", target, command=command, profile=profile, python=python, spec=spec_paths
    )
    print_report(stdout, report, rerun, known)
    if json_path:
        write_report(json_path, json_text(report))
    if html_path:
        write_report(html_path, report_page([Column(report.target, report, rerun, known)]))
    is_idle = not (report.summary["passed"] or any(r.is_failure for r in report.results))
    if update_baseline and baseline_path and not report.not_run and not is_idle:
        baseline = _update(baseline_path, report, complete=not pattern)
    if junit_path:
        write_report(junit_path, junit_text(report, baseline, rerun))

    if update_baseline and report.not_run:
        raise NoVerdictError("the baseline was not written, as some checks were not run")
    problems = baseline.problems(report) if baseline else {}
    if report.verdict == "nothing checked" and (update_baseline or not problems):
        raise NoVerdictError(
            f"nothing was checked: {report.target} can answer none of these checks"
        )
    if baseline is None:
        raise typer.Exit(0 if report.verdict == "conforms" else 1)
    if not update_baseline:
        print_baseline_problems(stdout, problems, len(known))
    raise typer.Exit(1 if problems or report.unmet else 0)


def _update(path: Path, report: Report, complete: bool) -> Baseline:
    # It is read afresh, as another run may have updated it in the meantime.
    with locked(path):
        old = read_baseline(path) if path.exists() else Baseline(report.profile)
        old.require_profile(report.profile, path)
        new = updated(old, report, complete)
        write_text(path, baseline_text(new))
    line(stdout, f"Wrote {path}, with {plural(len(new.known), 'known failure')}.")
    return new
