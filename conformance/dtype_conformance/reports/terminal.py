"""A report in the terminal: the verdict, the findings, and then the counts."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural, some
from dtype_conformance.finding.finding import Finding
from dtype_conformance.reports.run import RuleText, Run
from dtype_conformance.reports.wording import details, in_brief
from dtype_spec.operations import OPERATIONS

# Without -v, this many findings get a few lines each, and this many more get their titles.
_BRIEF_FINDINGS = 4
_TITLED_FINDINGS = 8


def report_text(report: Run) -> str:
    text = io.StringIO()
    print_report(Console(text), report)
    return text.getvalue()


def print_report(
    console: Console, report: Run, command: Sequence[str] = (), verbose: bool = False
) -> None:
    """`command` reruns a check when `-k` is added. What a baseline accepts is only counted."""
    library = f" ({report.library})" if report.library else ""
    findings = report.findings if verbose else report.new_findings
    known = len(report.findings) - len(report.new_findings)
    accepted = f", of which the baseline accepts {known}" if known else ""
    console.line((report.target, "bold"), f"{library} {report.headline}{accepted}")
    is_brief = len(findings) > 1 and not verbose
    if is_brief:
        _print_in_brief(console, findings)
    else:
        print_findings(console, findings, report.rules, command, with_checks=verbose)
    console.line()
    for subject, convention in () if is_brief else _grouped_conventions(report):
        console.line(("permitted    ", "dim"), f"{subject}: {convention}")
    if gaps := _unsupported(report, most=len(OPERATIONS) if verbose else 3):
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
    if is_brief and command:
        console.line(
            ("Add -v for each fault's rule, usual fix and a reproduction to paste.", "dim")
        )


def print_baseline_verdict(console: Console, report: Run) -> None:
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
    with_checks: bool = False,
) -> None:
    for finding in findings:
        console.line()
        print_title(console, finding)
        console.rows(details(finding, rules[finding.rule], command))
        if with_checks:
            console.rows([("checks", some(finding.checks, 12))])
        if finding.reproduction:
            console.line(("  To see it without dtypeproof:", "dim"))
            console.line()
            # Not indented, so that it can be pasted as it is.
            for line in finding.reproduction.split("\n"):
                console.line((line, "cyan"))


def print_title(console: Console, finding: Finding, indent: str = "") -> None:
    colour = "yellow" if finding.severity == "rounding" else "red"
    console.line((f"{indent}{finding.severity.upper():<11} ", f"bold {colour}"), finding.title)


def _print_in_brief(console: Console, findings: Sequence[Finding]) -> None:
    console.line()
    for place, finding in enumerate(findings[: _BRIEF_FINDINGS + _TITLED_FINDINGS]):
        print_title(console, finding)
        console.rows(in_brief(finding) if place < _BRIEF_FINDINGS else ())
    if rest := findings[_BRIEF_FINDINGS + _TITLED_FINDINGS :]:
        console.line(f"and {plural(len(rest), 'more fault')}")


def _by_reason(reasons: Iterable[tuple[str, str | None]]) -> dict[str, list[str]]:
    checks = defaultdict(list)
    for check, reason in reasons:
        if reason:
            checks[reason].append(check)
    return checks


def _grouped_conventions(report: Run) -> list[tuple[str, str]]:
    """One line for each convention that was found, naming all that follow it."""
    subjects = defaultdict(list)
    for key, convention in report.conventions.items():
        subject, _, option = key.rpartition(" ")
        subjects[option, convention].append(subject)
    return [
        (f"{some(names, 8)} {option}", convention)
        for (option, convention), names in subjects.items()
    ]


def _unsupported(report: Run, most: int) -> str:
    total = Counter(result.op for result in report.results)
    gaps = Counter(result.op for result in report.results if result.verdict == "unsupported")
    answered = {result.op for result in report.results if result.inputs}
    in_part = [f"{op} ({gaps[op]} of {total[op]})" for op in gaps if op in answered]
    whole = [op for op in OPERATIONS if gaps[op] and op not in answered]
    parts = {"part of": some(in_part, most), "all of": some(whole, most)}
    return "; ".join(f"{share} {names}" for share, names in parts.items() if names)
