"""Put cases to each mutant, through the same judge as any implementation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from dtype_conformance.judging.verdicts import Outcome
from dtype_conformance.planning.checks import case_check
from dtype_conformance.session import Session
from dtype_conformance.targets.child import Child
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import Target
from dtype_mutations.catalogue import Mutant, diff, patched_sources
from dtype_mutations.report import MutantResult, MutationReport, Status, mutation_report
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec

# The reference answers any call of a case within milliseconds.
CALL_SECONDS = 3.0
# Each hang or crash costs a new process, so after this many a mutant gets no more cases.
MAX_LOST_PROCESSES = 3


class MutantHost(Process):
    """A child process that becomes whichever mutant it is given."""

    def __init__(self, timeout: float | None = None) -> None:
        target = Target("the mutant", "builtin", ("reference",), timeout=timeout)
        worker = "dtype_mutations.worker"
        # It imports NumPy while its first mutant is being chosen.
        super().__init__(target, worker, Child(target.command(worker)))

    def become(self, sources: dict[str, str]) -> None:
        """`sources` has the text of each file of the reference that is changed."""
        self.start(sources=sources)
        self.require_loaded()


def judged_cases(spec: Spec) -> list[str]:
    """The cases that can kill. One whose rule is left open expects nothing."""
    return [id_ for id_, case in spec.cases.items() if not spec.rules[case.rule].open]


def run_mutants(
    spec: Spec,
    mutants: dict[str, Mutant],
    cases: Sequence[str] = (),
    any_case_kills: bool = False,
    timeout: float = CALL_SECONDS,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> MutationReport:
    """`cases` are put to every mutant. Unless `any_case_kills`, its named killer must kill it."""
    if not mutants:
        raise NoVerdictError("there is no mutant to run")
    if any_case_kills and not cases:
        raise NoVerdictError("the spec has no case that expects an answer, so none can kill")
    sources = {name: patched_sources(name, mutant) for name, mutant in mutants.items()}
    deciding = {name: cases if any_case_kills else [m.killer] for name, m in mutants.items()}
    results = []
    with MutantHost(timeout) as host:
        host.become({})
        killers = [case for name in mutants for case in deciding[name]]
        _require_passed(spec, _put(host, spec, [*killers, *cases]))
        for name in progress(list(mutants)):
            try:
                host.become(sources[name])
            except NoVerdictError as error:
                raise NoVerdictError(f"{name}: {error}") from None
            tried = {o.check.id: _effect(o) for o in _put(host, spec, [*deciding[name], *cases])}
            status, detail = _standing(tried, deciding[name])
            if untried := len(set(cases) - tried.keys()):
                detail = "; ".join(filter(None, [detail, f"{untried} cases were given up on"]))
            mutant = mutants[name]
            result = MutantResult(
                id=name,
                status=status,
                killed_by=[case for case, (effect, _) in tried.items() if effect == "killed"],
                detail=detail,
                fault=mutant.fault,
                killer=mutant.killer,
                models=mutant.models,
                diff=diff(sources[name]),
            )
            results.append(result)
    return mutation_report(results, cases)


def _put(host: MutantHost, spec: Spec, cases: Iterable[str]) -> Iterator[Outcome]:
    """Run each case that the spec has, once, under the profile that states its rule."""
    session = cache(lambda profile: Session(host, spec, profile))
    lost = 0
    for case in dict.fromkeys(cases):
        if case in spec.cases and lost < MAX_LOST_PROCESSES:
            check = case_check(spec, case)
            outcome = session(check.rule.profiles[0]).run(check)
            lost += outcome.result.verdict == "crashed"
            yield outcome


def _require_passed(spec: Spec, outcomes: Iterable[Outcome]) -> None:
    """A case that the reference fails would kill every mutant."""
    for _, result, _ in outcomes:
        if result.verdict != "passed":
            why = result.detail or result.verdict
            if result.verdict == "failed" and (example := result.example):
                why = f"for {example.input} the case expects {example.expected}, not {example.got}"
            raise NoVerdictError(
                f"{spec.files['case', result.id]}: "
                f"the unmutated reference does not pass {result.id}: {why}"
            )


def _effect(outcome: Outcome) -> tuple[Status, str]:
    wrong = [seen.answer for seen in outcome.observations if seen.wrong.any()]
    # Only a wrong answer or a wrong refusal kills: any case at all would catch a broken patch.
    if any(answer.status in ("result", "refused") for answer in wrong):
        return "killed", ""
    if not wrong:
        return "survived", ""
    status: Status = "timeout" if wrong[-1].status == "timeout" else "crashed"
    return status, f"in {outcome.check.id} it {wrong[-1].message}"


def _standing(tried: dict[str, tuple[Status, str]], deciding: Sequence[str]) -> tuple[Status, str]:
    effects = [tried[case] for case in deciding if case in tried]
    if not effects:
        return "survived", f"the spec has no case {deciding[0]}"
    for status in "killed", "timeout", "crashed":
        for effect in effects:
            if effect[0] == status:
                return effect
    return "survived", f"it passes {deciding[0] if len(deciding) == 1 else 'every case'}"
