"""A sweep in the terminal: its progress, and then its report."""

from datetime import timedelta

from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural, some
from dtype_conformance.reports.terminal import print_findings
from dtype_conformance.sweep.report import Range, SweepReport
from dtype_conformance.sweep.tally import Tally, size
from dtype_spec.arrays import show_code
from dtype_spec.operations.casts import CONVENTIONS


def progress_text(total: int, before: Tally, now: Tally, seconds: float) -> str:
    """`seconds` have passed since the tally was `before`."""
    done = size(now.covered)
    seconds_an_input = seconds / max(done - size(before.covered), 1)
    left = timedelta(seconds=round(seconds_an_input * (total - done)))
    return f"{100 * done // total}% of {total:,} inputs, {now.mismatches:,} wrong, {left} left"


def print_sweep(console: Console, report: SweepReport) -> None:
    swept = report.swept
    library = f" ({swept.library})" if swept.library else ""
    parts = [" -> ".join(swept.cast)]
    for option in CONVENTIONS:
        if swept.options[option.name] != option.default:
            parts.append(f"{option.name}={swept.options[option.name]}")
    index, shards = report.shard
    if shards > 1:
        parts.append(f"shard {index}/{shards}")
    cast = ", ".join(parts)
    console.line((swept.target, "bold"), f"{library} against profile {swept.profile}: {cast}")
    print_findings(console, report.findings, report.rules)
    if report.ranges:
        console.line()
    for found in report.ranges:
        _print_range(console, report, found)
    if crash := report.crash:
        console.line()
        console.line(("CRASHED ", "bold red"), _inputs(report, crash.first, crash.last))
        console.rows([("got", f"it {crash.what}")])
        if crash.first < crash.last:
            console.rows(
                [("note", "in one call, and in none of the shorter calls that were tried")]
            )

    console.line()
    for subject, convention in report.conventions.items():
        console.line(("permitted    ", "dim"), f"{subject}: {convention}")
    for rule, count in report.by_rule.items():
        console.line(("broken       ", "dim"), f"{rule}, by {plural(count, 'input')}")
    if report.unspecified:
        kinds = ", ".join(kind for kind in KINDS if kind in swept.judged_by)
        console.line(("judged       ", "dim"), f"only these kinds of input: {kinds}")
    if report.gaps:
        spans = [f"0x{start:X} to 0x{end - 1:X}" for start, end in report.covered]
        share = f"{size(report.covered):,} of {size([report.scope]):,} inputs"
        console.line(("covered      ", "yellow"), share + (f": {some(spans)}" if spans else ""))
    counts = f"{report.checked:,} checked, {report.mismatches:,} wrong"
    if report.unspecified:
        counts += f", {report.unspecified:,} unspecified"
    colour = {"passed": "green", "failed": "red", "crashed": "red"}.get(report.verdict, "yellow")
    console.line((f"{report.verdict.upper()}: {counts}", f"bold {colour}"))


def _print_range(console: Console, report: SweepReport, found: Range) -> None:
    length = found.last - found.first + 1
    heading = _inputs(report, found.first, found.last)
    if length > 1:
        share = f"all {length:,}" if found.wrong == length else f"{found.wrong:,} of {length:,}"
        heading += f"   ({share} inputs)"
    console.line(("wrong inputs ", "red"), heading)
    # A lone finding speaks for every range.
    if len(report.findings) != 1:
        got, expected = (show_code(report.swept.cast[1], c) for c in (found.got, found.expected))
        console.rows([("first", f"gives {got}, not {expected}"), ("fault", found.diagnosis)])


def _inputs(report: SweepReport, first: int, last: int) -> str:
    return " to ".join(show_code(report.swept.cast[0], code) for code in sorted({first, last}))
