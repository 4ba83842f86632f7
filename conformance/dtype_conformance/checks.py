"""The checks that a profile asks for: one for each case, and one for each point of a grid."""

import itertools
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from dtype_conformance.grids import FAMILIES
from dtype_conformance.oracle import right_answer
from dtype_conformance.patterns import Patterns, listed, matches
from dtype_spec.calls import Call
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.loader import BUILTIN, entry
from dtype_spec.model import Spec, Step
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtype_spec.schema import Rule


class Check(NamedTuple):
    id: str
    rule_id: str
    rule: Rule
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]  # of its first call
    steps: Callable[[], Iterable[Step]]
    is_grid: bool = False
    either: tuple[dict[str, str], ...] = ()


def select_checks(spec: Spec, profile: Profile, pattern: Patterns = None) -> list[Check]:
    """The cases and then the grids, of those whose id or rule matches the pattern."""

    def wanted(check_id: str, rule_id: str) -> bool:
        return rule_id in profile.rules and matches(pattern, check_id, rule_id)

    checks = [
        case_check(spec, case_id)
        for case_id, case in spec.cases.items()
        if wanted(case_id, case.rule) and all(profile.covers(*step.call) for step in case.steps)
    ]
    for point_id, point in spec.grid_points.items():
        if wanted(point_id, point.grid.rule) and (check := grid_check(spec, profile, point_id)):
            checks.append(check)
    return checks


def require_matches(
    spec: Spec, profile: Profile, checks: list[Check], patterns: Patterns, flag: str = "-k"
) -> None:
    """A pattern that selects nothing is a slip, even beside one that selects something."""
    for pattern in listed(patterns):
        if not any(matches(pattern, check.id, check.rule_id) for check in checks):
            raise NoVerdictError(
                f"profile {profile.name} has no check that matches {flag} {pattern!r}."
                + _hint(spec, pattern)
            )
    if not checks:
        raise NoVerdictError(f"profile {profile.name} has no check")


def _hint(spec: Spec, pattern: str) -> str:
    """Where the checks are, or what may have been meant."""
    if others := [name for name, p in spec.profiles.items() if select_checks(spec, p, pattern)]:
        return f" These profiles do: {', '.join(others)}."
    ids = *spec.rules, *spec.cases, *spec.grid_points
    words = {word for id_ in ids for word in (id_, *id_.split("/"))}
    close = get_close_matches(pattern.lower(), words, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def case_check(spec: Spec, case_id: str) -> Check:
    case = spec.cases[case_id]
    op, args = case.steps[0].call
    ops = tuple(dict.fromkeys(step.call.op for step in case.steps))
    dtypes = tuple(OPERATIONS[op].dtypes(args))
    return Check(case_id, case.rule, spec.rules[case.rule], ops, dtypes, lambda: case.steps)


def grid_check(spec: Spec, profile: Profile, point_id: str) -> Check | None:
    """The point's check, unless it has no input: nothing overflows from int8 to float32."""
    point = spec.grid_points[point_id]
    grid = point.grid
    with entry(spec, "grid", point.grid_id):
        if (grid.op, grid.family) not in FAMILIES:
            names = [family for op, family in FAMILIES if op == grid.op]
            raise ValueError(unknown(f"family for `{grid.op}`", grid.family, names))
        steps = partial(FAMILIES[grid.op, grid.family], point)
        try:
            if not profile.covers(grid.op, point.args):
                return None
            first = list(itertools.islice(steps(), 1))
            for step, field in itertools.product(first, OPERATIONS[grid.op].arguments):
                step.call.args[field.name]
            if BUILTIN not in spec.files["grid", point.grid_id].parents:
                _require_answers(profile, steps())
        except KeyError as missing:
            raise ValueError(f"it needs {missing} in `over` or `args`") from None
    if not first:
        return None
    dtypes = tuple(OPERATIONS[grid.op].dtypes(point.args))
    rule = spec.rules[grid.rule]
    return Check(point_id, grid.rule, rule, (grid.op,), dtypes, steps, True, grid.either)


def _require_answers(profile: Profile, steps: Iterable[Step]) -> None:
    """A grid that has no right answers is the spec's error, and must not be blamed on a library."""
    for step in steps:
        op, args = step.call
        right = right_answer(Call(op, profile.usual_options(op, args) | args))
        if right.status != "result":
            raise ValueError(f"the reference cannot answer it: {right.message}")
