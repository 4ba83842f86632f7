"""What `dtypeproof mutate` runs: our mutants in the reference, or a user's in their own source."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from dtype_conformance.judging.baseline import read_baseline
from dtype_conformance.planning.patterns import Patterns, listed, matches
from dtype_mutations.catalogue import REFERENCE, Mutant, load_catalogue, read_mutants
from dtype_mutations.kernel.faults import exemptions, is_exempt, kernel_faults
from dtype_mutations.kernel.runner import run_kernel_faults
from dtype_mutations.report import MutationReport, area, mutation_report
from dtype_mutations.runner import judged_cases, run_mutants
from dtype_mutations.source.judges import Judge, OurChecks, OwnTests
from dtype_mutations.source.runner import SourceRunner, confined
from dtype_mutations.source.shell import Shell
from dtype_mutations.source.tree import Tree
from dtype_spec.entries import is_builtin
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import load_spec
from dtype_spec.model import Spec
from dtypeproof.output import stdout, with_progress
from dtypeproof.overwriting import require_separate
from dtypeproof.spellings import respelled

_Fault = TypeVar("_Fault")
Outputs = dict[str, Path | None]

_progress = partial(with_progress, noun="mutants")


class Run(NamedTuple):
    report: MutationReport
    mutants: dict[str, Mutant]
    spec: Spec
    root: Path = REFERENCE


def mutate_reference(
    outputs: Outputs, pattern: Patterns, spec_paths: Sequence[Path], matrix: bool, own_only: bool
) -> Run:
    if own_only and not spec_paths:
        raise NoVerdictError("--no-builtin-spec needs --spec DIR")
    spec = load_spec(spec_paths, builtin=not own_only)
    require_separate(outputs, spec.files.values())
    # A user's cases are graded against the listed mutants. Kernel faults need whole grids.
    exempt = exemptions()
    planted = [] if own_only or matrix else kernel_faults()
    faults = {fault.id: fault for fault in planted if not is_exempt(fault, exempt)}
    catalogue = load_catalogue()
    selected = _selected({**catalogue, **faults}, pattern)
    mutants = {name: mutant for name, mutant in catalogue.items() if name in selected}
    cases = [
        case
        for case in judged_cases(spec)
        if matrix or own_only or not is_builtin(spec, "case", case)
    ]
    results = (
        run_mutants(spec, mutants, cases, own_only, progress=_progress).mutants if mutants else []
    )
    chosen = [fault for name, fault in faults.items() if name in selected]
    results += run_kernel_faults(spec, chosen, partial(with_progress, noun="operations"))
    report = mutation_report(results, cases)
    if own_only and spec.grid_points:
        stdout.line(("note: ", "yellow"), "only cases are graded, so the grids were not run")
    return Run(report, mutants, spec)


def mutate_source(
    outputs: Outputs,
    pattern: Patterns,
    spec_paths: Sequence[Path],
    *,
    source_path: Path,
    mutants_path: Path | None,
    build: str | None,
    target: str | None,
    test: str | None,
    profile: str | None,
    baseline_path: Path | None,
    python: Path | None,
    timeout: float | None,
    jobs: int | None,
    checks: Sequence[str],
    parallel_tests: bool,
) -> Run:
    if mutants_path is None:
        raise NoVerdictError("--source needs --mutants FILE")
    if bool(target) == bool(test):
        raise NoVerdictError("--source needs either --target TARGET or --test COMMAND")
    if test and (spec_paths or profile or baseline_path or python or checks):
        raise NoVerdictError(
            "--spec, --profile, --baseline, --python and --checks go with --target"
        )
    tree, shell = Tree(source_path), Shell()
    mutants = confined(_selected(read_mutants(mutants_path), pattern), tree)
    if not mutants:
        raise NoVerdictError(f"{mutants_path} lists no mutant")
    spec = load_spec(spec_paths) if target else Spec()
    patched = [tree.root / patch.file for mutant in mutants.values() for patch in mutant.patch]
    require_separate(outputs, [mutants_path, baseline_path, *patched, *spec.files.values()])

    judge: Judge = OwnTests(shell, test or "", timeout)
    if target:
        target = tree.relative(target)  # a path into the source means the copy's file
        baseline = read_baseline(baseline_path) if baseline_path else None
        patterns = respelled(checks, spec)
        killers = [mutant.killer for mutant in mutants.values() if mutant.killer]
        judge = OurChecks(
            shell, target, spec, profile, baseline, python, timeout, patterns, killers
        )
    runner = SourceRunner(tree, shell, build, judge, timeout)
    report = runner.run(mutants, jobs, parallel_tests, _progress)
    return Run(report, mutants, spec, tree.root)


def _selected(mutants: dict[str, _Fault], pattern: Patterns) -> dict[str, _Fault]:
    for text in listed(pattern):
        if not any(matches(text, name) for name in mutants):
            raise NoVerdictError(unknown("mutant or area", text, {*mutants, *map(area, mutants)}))
    return {name: mutant for name, mutant in mutants.items() if matches(pattern, name)}
