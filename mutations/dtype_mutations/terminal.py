"""A mutation report in the terminal. What is not killed comes last, where it stays on screen."""

from rich.console import Console

from dtype_conformance.reports.columns import columns
from dtype_conformance.reports.text import line, plural, rows, some
from dtype_mutations.catalogue import Mutant, diff, patched_sources
from dtype_mutations.report import MutationReport


def print_mutation_report(console: Console, report: MutationReport, matrix: bool) -> None:
    if killed := [mutant for mutant in report.mutants if mutant.status == "killed"]:
        table = [[mutant.id, some(mutant.killed_by, 1)] for mutant in killed]
        columns(console, ["mutant", "killed by"], table)
        console.print()
    if matrix:
        _print_weak_spots(console, report)
    scores = [[name, f"{n['killed']} of {sum(n.values())}"] for name, n in report.areas.items()]
    columns(console, ["area", "killed"], scores)
    for mutant in report.missed:
        console.print()
        line(console, (f"{mutant.status.upper()} {mutant.id}", "bold red"))
        rows(
            console,
            [
                ("fault", f"it {mutant.fault}"),
                ("why", mutant.detail),
                ("caught by", some(mutant.killed_by, 3)),
                ("see", f"dtypeproof explain {mutant.id}"),
            ],
        )
    counts = ", ".join(f"{count} {status}" for status, count in report.summary.items())
    style = "bold red" if report.missed else "bold green"
    console.print()
    line(console, (f"{plural(len(report.mutants), 'mutant')}: {counts}", style))


def _print_weak_spots(console: Console, report: MutationReport) -> None:
    if hanging := report.hanging:
        table = [[mutant.id, mutant.killed_by[0]] for mutant in hanging]
        columns(console, [f"hangs on one case ({len(hanging)})", "that case"], table)
    else:
        line(console, "No mutant hangs on one case.")
    idle = [case for case, killed in report.kills.items() if not killed]
    some_idle = f": {some(idle, 3)}" if idle else "."
    cases = plural(len(report.cases), "case")
    line(console, f"Of {cases}, {len(idle)} killed none of these mutants{some_idle}")
    console.print()


def print_mutant(console: Console, name: str, mutant: Mutant) -> None:
    line(console, ("mutant ", "dim"), (name, "bold"))
    facts = {"fault": f"it {mutant.fault}", "usual fix": mutant.fix, "models": mutant.models}
    rows(console, [*facts.items(), ("killed by", mutant.killer)])
    console.print()
    for text in diff(patched_sources(name, mutant)).splitlines():
        line(console, (text, {"-": "red", "+": "green", "@": "dim"}.get(text[0], "")))
