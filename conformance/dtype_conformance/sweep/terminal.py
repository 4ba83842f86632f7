"""A sweep in the terminal: its progress, and then its report."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from dtype_conformance.examples import show_code
from dtype_conformance.input_kinds import KINDS
from dtype_conformance.reports.text import line, plural, rows, some
from dtype_conformance.sweep.report import Range, SweepReport
from dtype_conformance.sweep.tally import Tally, size
from dtype_spec.operations.casts import CONVENTIONS

_LOG_LINE_SECONDS = 15


@contextmanager
def progress(console: Console, total: int, before: Tally) -> Iterator[Callable[[Tally], None]]:
    """A bar on a terminal. In a log, a line now and then, so that a short sweep writes none."""
    started = last_line = time.monotonic()
    columns = BarColumn(20), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    task = bar.add_task("", total=total)

    def show(tally: Tally) -> None:
        nonlocal last_line
        done, now = size(tally.covered), time.monotonic()
        seconds = (now - started) * (total - done) / max(done - size(before.covered), 1)
        wrong, left = sum(tally.by_rule.values()), timedelta(seconds=round(seconds))
        text = f"{100 * done // total}% of {total:,} inputs, {wrong:,} wrong, {left} left"
        bar.update(task, completed=done, description=text)
        if not console.is_terminal and now - last_line > _LOG_LINE_SECONDS:
            line(console, text)
            last_line = now

    if console.is_terminal:
        with bar:
            yield show
    else:
        yield show


def print_sweep(console: Console, report: SweepReport) -> None:
    swept = report.swept
    library = f" ({swept.library})" if swept.library else ""
    unusual = [f"{o.name}={c}" for o in CONVENTIONS if (c := swept.options[o.name]) != o.default]
    shard = ["shard {}/{}".format(*report.shard)] * (report.shard[1] > 1)
    cast = ", ".join([" -> ".join(swept.cast), *unusual, *shard])
    line(console, (swept.target, "bold"), f"{library} against profile {swept.profile}: {cast}")
    told: set[str] = set()
    for found in report.ranges:
        console.print()
        _print_range(console, report, found, told)
    if crash := report.crash:
        console.print()
        line(console, ("CRASHED ", "bold red"), _inputs(report, crash.first, crash.last))
        together = "in one call, and in none of the shorter calls that were tried"
        rows(
            console, [("got", f"it {crash.what}"), ("note", together * (crash.first < crash.last))]
        )

    console.print()
    for subject, convention in report.conventions.items():
        line(console, ("permitted    ", "dim"), f"{subject}: {convention}")
    for rule, count in report.by_rule.items():
        line(console, ("broken       ", "dim"), f"{rule}, by {plural(count, 'input')}")
    if report.unspecified:
        kinds = ", ".join(kind for kind in KINDS if kind in swept.judged_by)
        line(console, ("judged       ", "dim"), f"only these kinds of input: {kinds}")
    if report.gaps:
        spans = [f"0x{start:X} to 0x{end - 1:X}" for start, end in report.covered]
        share = f"{size(report.covered):,} of {size([report.scope]):,} inputs"
        line(console, ("covered      ", "yellow"), share + (f": {some(spans)}" if spans else ""))
    counts = f"{report.checked:,} checked, {report.mismatches:,} wrong"
    counts += f", {report.unspecified:,} unspecified" * bool(report.unspecified)
    colour = {"passed": "green", "failed": "red", "crashed": "red"}.get(report.verdict, "yellow")
    line(console, (f"{report.verdict.upper()}: {counts}", f"bold {colour}"))


def _print_range(console: Console, report: SweepReport, found: Range, told: set[str]) -> None:
    """A rule or a diagnosis that is in `told` is not repeated."""
    source, target = report.swept.cast
    length = found.last - found.first + 1
    share = f"all {length:,}" if found.wrong == length else f"{found.wrong:,} of {length:,}"
    heading = _inputs(report, found.first, found.last) + f"   ({share} inputs)" * (length > 1)
    line(console, ("WRONG ", "bold red"), heading)
    rule = report.rules[found.rule]
    gist = re.sub(r"\([\d,]+ in all\)", "", found.diagnosis)  # samples differ in size
    rows(
        console,
        [
            ("input", show_code(source, found.first)),
            ("expected", show_code(target, found.expected)),
            ("got", show_code(target, found.got)),
            ("rule", found.rule + ("" if found.rule in told else f": {rule.text}")),
            ("source", "" if found.rule in told else rule.source),
            ("diagnosis", "as above" if gist and gist in told else found.diagnosis),
        ],
    )
    told |= {found.rule, gist}


def _inputs(report: SweepReport, first: int, last: int) -> str:
    return " to ".join(show_code(report.swept.cast[0], code) for code in sorted({first, last}))
