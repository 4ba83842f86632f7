"""Put an operation's checks to each of its kernel faults, until one fails.

There are thousands of these, so each check's inputs and right answers are made once for them all.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from dtype_conformance.adapters import reference
from dtype_conformance.expectation import Expectation
from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.shapes import LARGE_SHAPES
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import InProcess
from dtype_mutations.kernel.faults import KernelFault
from dtype_mutations.kernel.planting import FaultyAnswers, after
from dtype_mutations.report import MutantResult
from dtype_spec.calls import Answer
from dtype_spec.model import Spec


def run_kernel_faults(
    spec: Spec, faults: list[KernelFault], progress: Callable[[list[str]], Iterable[str]] = iter
) -> list[MutantResult]:
    by_op = defaultdict(list)
    for fault in faults:
        by_op[fault.op].append(fault)
    killers: dict[str, str] = {}
    planned: dict[str, tuple[Session, list[Check]]] = {}
    for op in progress(list(by_op)):
        profile = _profile_for(spec, op)
        if profile not in planned:
            session = Session(InProcess(reference), spec, profile)
            planned[profile] = session, session.checks()
        session, checks = planned[profile]
        alive = by_op[op]
        for check in _cheapest_first([c for c in checks if c.ops == (op,)]):
            if session.profile.judges(check.rule_id):
                killers |= dict.fromkeys(_killed_by(session, check, alive), check.id)
            if not (alive := [fault for fault in alive if fault.id not in killers]):
                break
    return [_result(fault, killers.get(fault.id)) for fault in faults]


def _profile_for(spec: Spec, op: str) -> str:
    """The default profile, if that judges the operation. A stricter one would flatter the score."""
    rules = [spec.rules[p.grid.rule] for p in spec.grid_points.values() if p.grid.op == op]
    profiles = Counter(rule.profiles[0] for rule in rules if not rule.open)
    return "standard" if "standard" in profiles or not profiles else profiles.most_common()[0][0]


def _cheapest_first(checks: list[Check]) -> list[Check]:
    """One point of each grid and shape, the large ones last, and then a second point of each."""
    seen: Counter[object] = Counter()
    ranks = {}
    for check in checks:
        grid, shape = check.point.grid_id if check.point else check.id, check.shape
        ranks[check.id] = seen[grid, shape], shape in LARGE_SHAPES
        seen[grid, shape] += 1
    return sorted(checks, key=lambda check: ranks[check.id])


def _killed_by(session: Session, check: Check, faults: list[KernelFault]) -> list[str]:
    steps, _ = session.options.plan(check)
    expectations = [check.expectation(step) for step in steps]
    faulty = FaultyAnswers(steps)
    return [
        fault.id for fault in faults if _fails(check, fault, expectations, faulty.with_fault(fault))
    ]


def _fails(
    check: Check, fault: KernelFault, expectations: list[Expectation], answers: list[Answer] | None
) -> bool:
    """Only a wrong result counts, as the reference may refuse an argument that was changed."""
    for place, (right, answer) in enumerate(zip(expectations, answers or (), strict=False)):
        if answer.status != "result" or not right.wrong(answer).any():
            continue
        so_far = [one.step.call for one in expectations[: place + 1]]
        if not check.control or not check.why_not_owed(right.step, answer, after(so_far, fault)):
            return True
    return False


def _result(fault: KernelFault, killer: str | None) -> MutantResult:
    return MutantResult(
        id=fault.id,
        status="killed" if killer else "survived",
        killed_by=[killer] if killer else [],
        detail="" if killer else f"it passes every check of `{fault.op}`",
        fault=fault.title,
        killer="",
        models="",
        diff="",
    )
