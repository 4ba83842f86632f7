"""Put each mutant to the case that must kill it, through the same judge as any implementation."""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from dtype_conformance.checks import case_check
from dtype_conformance.implementation import Implementation
from dtype_conformance.runner import Outcome, Runner
from dtype_conformance.targets import Target, worker_command
from dtype_mutations.catalogue import Mutant, patched_sources
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec

MUTATION_SCHEMA = 1

Status = Literal["killed", "survived", "crashed", "timeout"]


class MutantResult(Struct):
    id: str
    fault: str
    status: Status
    killed_by: list[str]
    detail: str = ""


class MutationReport(Struct, kw_only=True):
    schema: int = MUTATION_SCHEMA
    mutants: list[MutantResult]


def mutant_host(timeout: float | None = None) -> Implementation:
    """An implementation that becomes whichever mutant `load(sources=...)` gives it."""
    return Implementation(Target("the mutant", worker_command("dtype_mutations.worker")), timeout)


def run_mutants(
    spec: Spec,
    mutants: dict[str, Mutant],
    timeout: float | None = None,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> MutationReport:
    if not mutants:
        raise NoVerdictError("there is no mutant to run")
    sources = {name: patched_sources(name, mutant) for name, mutant in mutants.items()}
    with mutant_host(timeout) as host:
        host.load(sources={})
        for killer in sorted({mutant.killer for mutant in mutants.values()} & spec.cases.keys()):
            if _run_case(host, spec, killer).result.verdict != "passed":
                raise NoVerdictError(f"the unmutated reference does not pass {killer}")
        results = []
        for name in progress(list(mutants)):
            try:
                host.load(sources=sources[name])
            except NoVerdictError as error:
                raise NoVerdictError(f"{name}: {error}") from None
            results.append(_try_to_kill(host, spec, name, mutants[name]))
    return MutationReport(mutants=results)


def _run_case(host: Implementation, spec: Spec, case_id: str) -> Outcome:
    check = case_check(spec, case_id)
    return Runner(host, spec.profiles[check.rule.profiles[0]]).run(check)


def _try_to_kill(host: Implementation, spec: Spec, name: str, mutant: Mutant) -> MutantResult:
    if mutant.killer not in spec.cases:
        return MutantResult(name, mutant.fault, "survived", [], f"the spec has no {mutant.killer}")
    outcome = _run_case(host, spec, mutant.killer)
    wrong = [seen.answer for seen in outcome.observations if seen.wrong.any()]
    # Only a wrong answer or a wrong refusal kills: any case at all would catch a broken patch.
    if any(answer.status in ("result", "refused") for answer in wrong):
        return MutantResult(name, mutant.fault, "killed", [mutant.killer])
    if not wrong:
        return MutantResult(name, mutant.fault, "survived", [], f"it passes {mutant.killer}")
    status: Status = "timeout" if wrong[0].status == "timeout" else "crashed"
    return MutantResult(name, mutant.fault, status, [], f"it {wrong[0].message}")
