"""`dtypeproof mutate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from dtype_conformance.planning.patterns import Patterns, listed, matches
from dtype_mutations.catalogue import Mutant, load_catalogue
from dtype_mutations.html import mutation_page
from dtype_mutations.report import area
from dtype_mutations.runner import judged_cases, run_mutants
from dtype_mutations.stryker import stryker_report
from dtype_mutations.terminal import print_mutation_report
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import is_builtin, load_spec
from dtypeproof import options
from dtypeproof.files import json_text
from dtypeproof.output import stdout, with_progress, write_report
from dtypeproof.overwriting import require_separate


@click.command()
@options.pattern
@click.option("--matrix", is_flag=True, help="Put every case to every mutant.")
@options.spec
@click.option(
    "--no-builtin-spec", "own_only", is_flag=True, help="Grade the cases of --spec on their own."
)
@options.json
@options.html
@options.file("--stryker", "Write mutation-testing-report-schema JSON.")
def run(
    pattern: Sequence[str],
    matrix: bool,
    spec_paths: Sequence[Path],
    own_only: bool,
    json_path: Path | None,
    html_path: Path | None,
    stryker_path: Path | None,
) -> int:
    if own_only and not spec_paths:
        raise NoVerdictError("--no-builtin-spec needs --spec DIR")
    spec = load_spec(spec_paths, builtin=not own_only)
    outputs = {"--json": json_path, "--html": html_path, "--stryker": stryker_path}
    require_separate(outputs, spec.files.values())
    mutants = _selected(load_catalogue(), pattern)
    cases = [
        case
        for case in judged_cases(spec)
        if matrix or own_only or not is_builtin(spec, "case", case)
    ]
    progress = partial(with_progress, noun="mutants")
    report = run_mutants(spec, mutants, cases, own_only, progress=progress)

    if own_only and spec.grid_points:
        stdout.line(("note: ", "yellow"), "only cases are graded, so the grids were not run")
    print_mutation_report(stdout, report, matrix)
    if json_path:
        write_report(json_path, json_text(report))
    if html_path:
        write_report(html_path, mutation_page(report, spec, matrix))
    if stryker_path:
        write_report(stryker_path, json_text(stryker_report(report, mutants, spec)))
    return 1 if report.missed else 0


def _selected(mutants: dict[str, Mutant], pattern: Patterns) -> dict[str, Mutant]:
    for text in listed(pattern):
        if not any(matches(text, name) for name in mutants):
            raise NoVerdictError(unknown("mutant or area", text, {*mutants, *map(area, mutants)}))
    return {name: mutant for name, mutant in mutants.items() if matches(pattern, name)}
