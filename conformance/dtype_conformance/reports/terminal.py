"""A report in the terminal: failures by rule with one smallest example each, then the counts."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from rich.console import Console

from dtype_conformance.report import Report, Result
from dtype_conformance.reports.text import line, plural, rows, some
from dtype_spec.operations import OPERATIONS


def print_report(
    console: Console, report: Report, command: Sequence[str], known: Collection[str] = ()
) -> None:
    """`command` reruns the check when `-k` is added. `known` failures are only counted."""
    library = f" ({report.library})" if report.library else ""
    line(console, (report.target, "bold"), f"{library} against profile {report.profile}")

    failures = defaultdict(list)
    for result in report.results:
        if result.is_failure and result.id not in known:
            failures[result.rule, result.verdict].append(result)
    told: set[str] = set()
    for group in failures.values():
        console.print()
        told |= print_failures(console, report, group, command, told)

    console.print()
    for subject, convention in _grouped_conventions(report):
        line(console, ("permitted    ", "dim"), f"{subject}: {convention}")
    if gaps := _unsupported(report):
        line(console, ("unsupported  ", "dim"), gaps)
    if partial := [r for r in report.results if r.verdict == "unsupported" and r.inputs]:
        why = f"such as {partial[0].id}, where it declined the rest: {partial[0].detail}"
        line(console, ("in part      ", "dim"), f"{plural(len(partial), 'check')}, {why}")
    for note in report.notes:
        line(console, ("note         ", "yellow"), note)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in report.summary.items())
    line(console, (counts, "bold red" if failures else "bold green"))
    for why, checks in _by_value(report.unmet).items():
        line(console, ("REQUIRED ", "bold red"), f"but not judged ({why}): {some(checks)}")


def _by_value(reasons: dict[str, str]) -> dict[str, list[str]]:
    checks = defaultdict(list)
    for check, reason in reasons.items():
        checks[reason].append(check)
    return checks


def print_baseline_problems(console: Console, problems: dict[str, str], known: int) -> None:
    for problem, checks in _by_value(problems).items():
        line(console, ("BASELINE ", "bold red"), f"{problem} ({len(checks)}): {some(checks)}")
    if problems:
        line(console, "If these changes are meant, run again with --update-baseline.")
    else:
        line(console, (f"As the baseline expects, with {plural(known, 'known failure')}.", "green"))


def print_failures(
    console: Console,
    report: Report,
    group: list[Result],
    command: Sequence[str],
    told: Collection[str] = (),
) -> set[str]:
    """Print one rule's failures, and return the diagnoses shown. Those `told` are not repeated."""
    result = min(group, key=lambda result: result.example.size if result.example else 0)
    example, rule = result.example, report.rules[result.rule]
    assert example is not None
    subject = " -> ".join(result.dtypes) if result.op == "cast" else result.op
    share = f"   ({result.wrong:,} of {plural(result.inputs, 'input')})" if result.wrong else ""
    line(console, (f"{result.verdict.upper()} {result.rule}", "bold red"), f"  {subject}{share}")
    others = [other.id for other in group if other is not result]
    diagnoses = [d.text for d in report.diagnoses if result.id in d.checks]
    rows(
        console,
        [
            ("input", example.input),
            ("expected", example.expected),
            ("got", example.got),
            ("note", example.note),
            ("rule", rule.text),
            ("source", rule.source),
            *(("diagnosis", "as above" if text in told else text) for text in diagnoses),
            ("also", some(others, 3)),
            ("rerun", shlex.join([*command, "-k", result.id])),
        ],
    )
    return set(diagnoses)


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
