"""`dtypeproof check`."""

from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.baseline import Baseline, baseline_text, read_baseline, updated
from dtype_conformance.reports.junit import junit_text
from dtype_conformance.reports.matrix import Column
from dtype_conformance.reports.page import report_page
from dtype_conformance.reports.terminal import print_baseline_problems, print_report
from dtype_conformance.reports.text import line, plural
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.checking import checked
from dtypeproof.files import json_text, write_text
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
    pattern = respelled(pattern, [*spec.rules, *spec.cases, *spec.grid_points])

    known = baseline.known if baseline else {}
    chosen = options.chosen_target(target, command, python)
    report = checked(chosen, spec, profile, pattern, timeout, known)
    if baseline and baseline_path:
        baseline.require_profile(report.profile, baseline_path)

    rerun = options.command_line(
        "check", target, command=command, profile=profile, python=python, spec=spec_paths
    )
    print_report(stdout, report, rerun, known)
    if json_path:
        write_report(json_path, json_text(report))
    if html_path:
        write_report(html_path, report_page([Column(report.target, report, rerun, known)]))
    summary, complete = report.summary, not pattern
    new_baseline = None
    if update_baseline:
        new_baseline = updated(baseline or Baseline(report.profile), report, complete)
    if junit_path:
        write_report(junit_path, junit_text(report, new_baseline or baseline, complete, rerun))

    problems = baseline.problems(report, complete) if baseline and not update_baseline else {}
    if report.verdict == "nothing checked" and not problems:
        raise NoVerdictError(
            f"nothing was checked: {report.target} can answer none of these checks"
        )
    if update_baseline and baseline_path:
        _write_baseline(baseline_path, new_baseline)
    elif baseline:
        print_baseline_problems(stdout, problems, summary["failed"] + summary["crashed"])
        raise typer.Exit(1 if problems else 0)
    else:
        raise typer.Exit(0 if report.verdict == "conforms" else 1)


def _write_baseline(path: Path, new: Baseline | None) -> None:
    if new is None:
        raise NoVerdictError("the baseline was not written, as some checks were not run")
    write_text(path, baseline_text(new))
    line(stdout, f"Wrote {path}, with {plural(len(new.known), 'known failure')}.")
