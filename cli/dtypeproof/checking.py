"""What `dtypeproof check` does once its target is started: run, and write each output."""

from collections.abc import Sequence
from pathlib import Path

from dtype_conformance.display.words import plural
from dtype_conformance.judging.baseline import Baseline, baseline_text, read_baseline, updated
from dtype_conformance.reports.report import Report
from dtype_conformance.reports.terminal import print_baseline_verdict, print_report
from dtype_conformance.targets.child import Child
from dtype_conformance.targets.target import Target
from dtype_spec.errors import NoVerdictError
from dtypeproof.api import diagnose, opened
from dtypeproof.files import json_text, locked, write_text
from dtypeproof.options import rerun_command
from dtypeproof.output import stdout, with_progress, write_report
from dtypeproof.overwriting import command_files, require_separate
from dtypeproof.spellings import respelled


def check_and_report(
    target: Target,
    child: Child | None,
    *,
    is_named: bool,
    profile: str | None,
    pattern: Sequence[str],
    required: Sequence[str],
    spec_paths: Sequence[Path],
    baseline_path: Path | None,
    update_baseline: bool,
    verbose: bool,
    **report_paths: Path | None,
) -> int:
    is_new = update_baseline and baseline_path and not baseline_path.exists()
    with opened(
        target, profile, spec_paths, None if is_new else baseline_path, required, child
    ) as session:
        outputs = {f"--{name.removesuffix('_path')}": path for name, path in report_paths.items()}
        command = target.name if target.kind == "command" else None
        inputs = [target.name, target.python, *command_files(command), *session.spec.files.values()]
        if update_baseline:
            outputs["--baseline"] = baseline_path
        elif baseline_path:
            inputs.append(baseline_path)
        require_separate(outputs, inputs, has_target=is_named)
        report = session.report(respelled(pattern, session.spec), diagnose, with_progress)
    if not is_named:
        report.notes.append("no TARGET was given, so this is dtypeproof's own reference")

    rerun = rerun_command(target, profile, spec_paths)
    print_report(stdout, report, rerun, verbose)
    is_idle = not any(result.verdict == "passed" or result.is_failure for result in report.results)
    try:
        if baseline_path and update_baseline and not report.not_run and not is_idle:
            _update(baseline_path, report, complete=not pattern)
    finally:
        _write_reports(report, rerun, **report_paths)

    if update_baseline and report.not_run:
        raise NoVerdictError("the baseline was not written, as some checks were not run")
    lost_support = not update_baseline and any(result.is_red for result in report.results)
    if report.verdict == "nothing checked" and not lost_support:
        raise NoVerdictError(
            f"nothing was checked: {report.target} can answer none of these checks"
        )
    if baseline_path and not update_baseline:
        print_baseline_verdict(stdout, report)
    return 0 if report.ok else 1


def _update(path: Path, report: Report, complete: bool) -> None:
    titles = {
        result.id: ". ".join(f.title for f in report.findings if result.id in f.checks)
        for result in report.results
        if result.is_failure
    }
    # It is read afresh, as another run may have updated it in the meantime.
    with locked(path):
        old = read_baseline(path) if path.exists() else Baseline(report.profile)
        old.require_profile(report.profile)
        new = updated(old, report.results, titles, complete)
        write_text(path, baseline_text(new))
    for result in report.results:
        new.mark(result)
    stdout.line(f"Wrote {path}, with {plural(len(new.known), 'known failure')}.")


def _write_reports(
    report: Report,
    rerun: list[str],
    json_path: Path | None,
    junit_path: Path | None,
    html_path: Path | None,
    markdown_path: Path | None,
) -> None:
    # A run that writes no such report need not wait for its imports.
    if json_path:
        write_report(json_path, json_text(report))
    if junit_path:
        from dtype_conformance.reports.junit import junit_text

        write_report(junit_path, junit_text(report, rerun))
    if markdown_path:
        from dtype_conformance.reports.markdown import report_markdown

        write_report(markdown_path, report_markdown(report, rerun))
    if html_path:
        from dtype_conformance.reports.matrix import Column
        from dtype_conformance.reports.page import report_page

        write_report(html_path, report_page([Column(report.target, report, rerun)]))
