"""A report in the terminal: the verdict, the findings, and then the counts."""

import io
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from dtype_conformance.reports.report import Finding, Report, RuleText
from dtype_conformance.reports.text import Console
from dtype_conformance.words import plural, some
from dtype_spec.operations import OPERATIONS


def report_text(report: Report) -> str:
    text = io.StringIO()
    print_report(Console(text), report)
    return text.getvalue()


def print_report(console: Console, report: Report, command: Sequence[str] = ()) -> None:
    """`command` reruns a check when `-k` is added. What a baseline accepts is only counted."""
    library = f" ({report.library})" if report.library else ""
    console.line((report.target, "bold"), f"{library} against profile {report.profile}")
    known = {result.id for result in report.results if result.known is not None}
    findings = [finding for finding in report.findings if not known.issuperset(finding.checks)]
    print_findings(console, findings, report.rules, command)
    console.line()
    for subject, convention in _grouped_conventions(report):
        console.line(("permitted    ", "dim"), f"{subject}: {convention}")
    if gaps := _unsupported(report):
        console.line(("unsupported  ", "dim"), gaps)
    if partial := [r for r in report.results if r.verdict == "unsupported" and r.inputs]:
        why = f"such as {partial[0].id}, where it declined the rest: {partial[0].detail}"
        console.line(("in part      ", "dim"), f"{plural(len(partial), 'check')}, {why}")
    for note in report.notes:
        console.line(("note         ", "yellow"), note)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in report.summary.items())
    console.line((counts, "bold green" if report.ok else "bold red"))
    for why, checks in _by_reason((r.id, r.unmet) for r in report.results).items():
        console.line(("REQUIRED ", "bold red"), f"but not judged ({why}): {some(checks)}")


def print_baseline_verdict(console: Console, report: Report) -> None:
    departures = [(result.id, result.departure) for result in report.results]
    problems = _by_reason([*departures, *((check, "not run") for check in report.not_run)])
    for problem, checks in problems.items():
        console.line(("BASELINE ", "bold red"), f"{problem} ({len(checks)}): {some(checks)}")
    if problems:
        console.line("If these changes are meant, run again with --update-baseline.")
    else:
        known = plural(sum(result.known is not None for result in report.results), "known failure")
        console.line((f"As the baseline expects, with {known}.", "green"))


def print_findings(
    console: Console,
    findings: Sequence[Finding],
    rules: Mapping[str, RuleText],
    command: Sequence[str] = (),
) -> None:
    for finding in findings:
        example, rule = finding.example, rules[finding.rule]
        console.line()
        console.line((f"{finding.severity.upper()} ", "bold red"), finding.title)
        console.rows(
            [
                ("call", finding.subject),
                ("input", example.input),
                ("expected", example.expected),
                ("got", example.got),
                ("note", example.note),
                ("seen", finding.description),
                ("rule", f"{finding.rule}: {rule.text}"),
                ("source", rule.source),
                ("fix", finding.fix),
                ("rerun", shlex.join([*command, "-k", finding.checks[0]]) if command else ""),
            ]
        )


def _by_reason(reasons: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    checks = defaultdict(list)
    for check, reason in reasons:
        if reason:
            checks[reason].append(check)
    return checks


def _grouped_conventions(report: Report) -> list[tuple[str, str]]:
    """One line for each convention that was found, naming all that follow it."""
    subjects = defaultdict(list)
    for key, convention in report.conventions.items():
        subject, _, option = key.rpartition(" ")
        subjects[option, convention].append(subject)
    return [
        (f"{some(names, 8)} {option}", convention)
        for (option, convention), names in subjects.items()
    ]


def _unsupported(report: Report) -> str:
    total = Counter(result.op for result in report.results)
    gaps = Counter(result.op for result in report.results if result.verdict == "unsupported")
    answered = {result.op for result in report.results if result.inputs}
    in_part = [f"{op} ({gaps[op]} of {total[op]})" for op in gaps if op in answered]
    whole = [op for op in OPERATIONS if gaps[op] and op not in answered]
    parts = {"part of": ", ".join(in_part), "all of": some(whole)}
    return "; ".join(f"{share} {names}" for share, names in parts.items() if names)
