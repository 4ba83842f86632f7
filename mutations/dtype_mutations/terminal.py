"""A mutation report in the terminal. What is not killed comes last, where it stays on screen."""

from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural, some
from dtype_mutations.catalogue import Mutant, diff, patched_sources
from dtype_mutations.report import MutationReport


def print_mutation_report(
    console: Console, report: MutationReport, matrix: bool, is_builtin: bool = True
) -> None:
    if killed := [mutant for mutant in report.worth_listing if mutant.status == "killed"]:
        table = [[mutant.id, some(mutant.killed_by, 1)] for mutant in killed]
        console.columns(["mutant", "killed by"], table)
        console.line()
    if matrix:
        _print_weak_spots(console, report)
    scores = [[name, f"{n['killed']} of {sum(n.values())}"] for name, n in report.areas.items()]
    if len(scores) < len(report.mutants):  # with one mutant in each area, it would add nothing
        console.columns(["area", "killed"], scores)
    for mutant in report.missed:
        console.line()
        console.line((f"{mutant.status.upper()} {mutant.id}", "bold red"))
        console.rows(
            [
                ("fault", f"it {mutant.fault}"),
                ("why", mutant.detail),
                ("caught by", some(mutant.killed_by, 3)),
                ("see", f"dtypeproof explain {mutant.id}" if is_builtin and mutant.diff else ""),
            ],
        )
    counts = ", ".join(f"{count} {status}" for status, count in report.summary.items())
    style = "bold red" if report.missed else "bold green"
    console.line()
    console.line((f"{plural(len(report.mutants), 'mutant')}: {counts}", style))


def _print_weak_spots(console: Console, report: MutationReport) -> None:
    if lone := report.killed_by_one_case:
        table = [[mutant.id, mutant.killed_by[0]] for mutant in lone]
        console.columns([f"killed by only one case ({len(lone)})", "that case"], table)
    else:
        console.line("No mutant depends on a single case.")
    idle = [case for case, killed in report.kills.items() if not killed]
    some_idle = f": {some(idle, 3)}" if idle else "."
    cases = plural(len(report.cases), "case")
    console.line(f"Of {cases}, {len(idle)} killed none of these mutants{some_idle}")
    console.line()


def print_mutant(console: Console, name: str, mutant: Mutant) -> None:
    console.line(("mutant ", "dim"), (name, "bold"))
    facts = {"fault": f"it {mutant.fault}", "usual fix": mutant.fix, "models": mutant.models}
    console.rows([*facts.items(), ("killed by", mutant.killer)])
    console.line()
    for text in diff(patched_sources(name, mutant)).splitlines():
        console.line((text, {"-": "red", "+": "green", "@": "dim"}.get(text[0], "")))
