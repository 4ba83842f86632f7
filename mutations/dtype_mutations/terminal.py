"""A mutation report in the terminal."""

from collections import Counter
from typing import get_args

from rich.console import Console

from dtype_conformance.reports.text import line, plural
from dtype_mutations.runner import MutationReport, Status


def print_mutation_report(console: Console, report: MutationReport) -> None:
    width = max(len(mutant.id) for mutant in report.mutants)
    line(console, (f"{'mutant':<{width}}  {'status':<8}  killed by", "bold"))
    # What is not killed comes last, where it stays on the screen.
    for mutant in sorted(report.mutants, key=lambda mutant: mutant.status != "killed"):
        status = f"{mutant.status:<8}", "green" if mutant.status == "killed" else "bold red"
        why = ", ".join(mutant.killed_by) or f"nothing: {mutant.detail}"
        line(console, f"{mutant.id:<{width}}  ", status, f"  {why}")
    counts = Counter(mutant.status for mutant in report.mutants)
    summary = ", ".join(f"{counts[status]} {status}" for status in get_args(Status))
    console.print()
    line(console, (f"{plural(len(report.mutants), 'mutant')}: {summary}", "bold"))
