"""`dtypeproof mutate`."""

from functools import partial

import typer

from dtype_mutations.catalogue import load_catalogue
from dtype_mutations.runner import run_mutants
from dtype_mutations.terminal import print_mutation_report
from dtype_spec.loader import load_spec
from dtypeproof import options
from dtypeproof.output import require_writable, stdout, with_progress, write_json


def run(json_path: options.JsonOption = None) -> None:
    """Plant each listed fault in the reference, and see that the spec catches it."""
    require_writable(json_path)
    progress = partial(with_progress, noun="mutants")
    report = run_mutants(load_spec(), load_catalogue(), progress=progress)
    print_mutation_report(stdout, report)
    if json_path:
        write_json(json_path, report)
    raise typer.Exit(0 if all(mutant.status == "killed" for mutant in report.mutants) else 1)
