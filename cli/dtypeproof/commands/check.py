"""`dtypeproof check`."""

from pathlib import Path
from typing import Any

import click

from dtype_conformance.targets.child import started
from dtype_conformance.targets.target import find_target
from dtype_spec.errors import NoVerdictError
from dtypeproof import options
from dtypeproof.threads import one_blas_thread


@click.command(epilog=f"{options.TARGET_HELP} Without one, it is the reference.")
@options.target
@options.command
@options.profile
@options.pattern
@options.patterns("--require", "required", "Fail unless every check that matches is judged.")
@options.spec
@options.python
@options.timeout
@options.file("--baseline", "Fail only on a change from this file.")
@click.option("--update-baseline", is_flag=True, help="Write the baseline, keeping its reasons.")
@options.json
@options.file("--junit", "Write the report as JUnit XML.")
@options.html
@options.file("--markdown", "Write the findings as Markdown, for a CI summary or an issue.")
@click.option("-v", "--verbose", is_flag=True, help="Show each finding in full.")
def run(
    name: str | None, command: str | None, python: Path | None, timeout: float | None, **rest: Any
) -> int:
    if rest["update_baseline"] and rest["baseline_path"] is None:
        raise NoVerdictError("--update-baseline needs --baseline FILE")
    target = find_target(name, command, python, timeout)
    # The child imports NumPy while this process does, which takes a third off a short run.
    with started(target.command()) as child:
        with one_blas_thread():
            from dtypeproof.checking import check_and_report

        return check_and_report(target, child, is_named=name is not None or bool(command), **rest)
