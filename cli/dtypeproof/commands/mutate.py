"""`dtypeproof mutate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dtype_mutations.stryker import stryker_report
from dtype_mutations.terminal import print_mutation_report
from dtype_spec.errors import NoVerdictError
from dtypeproof import options
from dtypeproof.files import json_text
from dtypeproof.mutating import mutate_reference, mutate_source
from dtypeproof.output import stdout, write_report


@click.command(epilog="Without --source, our own mutants are planted in the reference.")
@options.file("--source", "Plant your own mutants in copies of this folder.", metavar="DIR")
@options.file("--mutants", "The list of your mutants.")
@click.option("--build", metavar="COMMAND", help="Build each copy with this shell command.")
@click.option("--target", metavar="TARGET", help="Put each copy to our checks, through this.")
@click.option("--test", metavar="COMMAND", help="Put each copy to your own tests instead.")
@options.patterns("--checks", "checks", "With --target, only the checks that hold this text.")
@options.profile
@options.file("--baseline", "Accept the failures of the target that this file lists.")
@options.python
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0.1, 86_400),
    help="The time for a build, the tests or a call. [default: from the unpatched copy's]",
)
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 1024),
    help="Copies to build at once. [default: one a core]",
)
@click.option(
    "--parallel-tests", is_flag=True, help="Test them at once too, if your tests share nothing."
)
@options.pattern
@click.option("--matrix", is_flag=True, help="Put every case to each of our mutants.")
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
    **of_source: Any,
) -> int:
    outputs = {"--json": json_path, "--html": html_path, "--stryker": stryker_path}
    is_builtin = of_source["source_path"] is None
    if is_builtin:
        for name, value in of_source.items():
            if value or value == "":
                flag = name.removesuffix("_path").replace("_", "-")
                raise NoVerdictError(f"--{flag} needs --source DIR")
        done = mutate_reference(outputs, pattern, spec_paths, matrix, own_only)
    elif matrix or own_only:
        raise NoVerdictError("--matrix and --no-builtin-spec do not go with --source")
    else:
        done = mutate_source(outputs, pattern, spec_paths, **of_source)

    report, mutants, spec, root = done
    print_mutation_report(stdout, report, matrix, is_builtin)
    if json_path:
        write_report(json_path, json_text(report))
    if html_path:
        from dtype_mutations.html import mutation_page  # a run without a page need not wait

        write_report(html_path, mutation_page(report, spec, matrix, is_builtin))
    if stryker_path:
        write_report(stryker_path, json_text(stryker_report(report, mutants, spec, root)))
    return 1 if report.missed else 0
