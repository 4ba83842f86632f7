"""The checks that a profile asks for: one for each case, and one for each point of a grid."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple, TypeVar

from dtype_conformance.area import Ask, Control, area_of
from dtype_conformance.expectation import Condition, Expectation
from dtype_conformance.planning.patterns import Patterns, listed, matches, selector
from dtype_conformance.planning.shapes import elementwise_in_shape
from dtype_reference.dtypes import BUILT_IN
from dtype_spec.calls import Answer, Step, Values
from dtype_spec.entries import blamed, entry, is_builtin
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.model import GridPoint, Spec
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile
from dtype_spec.schema import Rule

_Entry = TypeVar("_Entry")


class Check(NamedTuple):
    id: str
    rule_id: str
    rule: Rule
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]  # of its first call
    steps: Callable[[], Iterable[Step]]
    is_grid: bool = False
    either: tuple[dict[str, str], ...] = ()
    condition: Condition | None = None
    point: GridPoint | None = None  # that `steps` makes the inputs of
    control: Control | None = None
    layouts: tuple[str, ...] = ()  # of its first call
    format: str = ""  # of its first call's file

    @property
    def shape(self) -> str:
        """Its name in `planning/shapes.py`, if the check is in one of those."""
        return self.point.shape if self.point else ""

    def expectation(self, step: Step) -> Expectation:
        """What is acceptable for one of its steps, which has every option set."""
        return Expectation(step, self.either, self.rule.bits, self.condition)

    def why_not_owed(self, step: Step, wrong_answer: Answer, ask: Ask) -> str | None:
        """Why a wrong answer is no fault, if the check has control calls that show it."""
        if self.control is None or wrong_answer.status != "result":
            return None
        return self.control(step.call, wrong_answer.result, ask)

    def with_steps(self, steps: Sequence[Step]) -> "Check":
        """Other steps, under the same rule."""
        return self._replace(steps=lambda: steps, point=None)


def select_checks(spec: Spec, profile: Profile, patterns: Patterns = None) -> list[Check]:
    """The cases and then the grids, of those that a pattern selects."""
    is_selected = selector(patterns)

    def wanted(check_id: str, rule_id: str, ops: list[str]) -> bool:
        return rule_id in profile.rules and (not patterns or is_selected(check_id, rule_id, ops))

    checks = []
    for case_id, case in spec.cases.items():
        is_wanted = wanted(case_id, case.rule, [call.op for call in case.outline])
        if is_wanted and all(profile.covers(*call) for call in case.outline):
            checks.append(case_check(spec, case_id))
    for point_id, point in spec.grid_points.items():
        is_wanted = wanted(point_id, point.grid.rule, [point.grid.op])
        if is_wanted and (check := grid_check(spec, profile, point_id)):
            checks.append(check)
    return [c for c in checks if profile.asks(c.rule_id, c.dtypes + c.layouts)]


def require_matches(
    spec: Spec, profile: Profile, checks: list[Check], by_flag: dict[str, Patterns]
) -> None:
    """A pattern that selects nothing is a slip, even beside one that selects something."""
    for flag, patterns in by_flag.items():
        for pattern in listed(patterns):
            is_selected = selector(pattern)
            if not any(is_selected(check.id, check.rule_id, check.ops) for check in checks):
                raise NoVerdictError(
                    f"profile {profile.name} has no check that matches {flag} {pattern!r}."
                    + _hint(spec, pattern)
                )
    if not checks:
        raise NoVerdictError(f"profile {profile.name} has no check")


def required_ids(profile: Profile, checks: list[Check], patterns: Patterns) -> set[str]:
    """Nothing can pass an open check, so those count only for a pattern that has no other."""
    ids = set()
    for pattern in listed(patterns):
        matching = required_by(pattern, checks)
        judged = [check for check in matching if profile.judges(check.rule_id)]
        ids |= {check.id for check in judged or matching}
    return ids


def required_by(pattern: str, checks: list[Check]) -> list[Check]:
    """A pattern that some id holds requires only those, as it did in release 0.2.0."""
    if holding := [check for check in checks if matches(pattern, check.id, check.rule_id)]:
        return holding
    is_selected = selector(pattern)
    return [check for check in checks if is_selected(check.id, check.rule_id, check.ops)]


def case_check(spec: Spec, case_id: str) -> Check:
    case = spec.cases[case_id]
    op, args = case.outline[0]
    ops = tuple(dict.fromkeys(call.op for call in case.outline))
    rule, dtypes = spec.rules[case.rule], OPERATIONS[op].dtypes(args)
    format = args.get("format", "")
    check = Check(case_id, case.rule, rule, ops, dtypes, lambda: case.steps, format=format)
    condition, control = _condition(spec, case.rule, op), _control(spec, case.rule, op)
    return check._replace(condition=condition, control=control, layouts=_layouts(args))


def grid_check(spec: Spec, profile: Profile, point_id: str) -> Check | None:
    """The point's check, unless it has no input: nothing overflows from int8 to float32."""
    point = spec.grid_points[point_id]
    grid, area = point.grid, area_of(point.grid.op)
    try:
        _named("family", area.families, grid.op, grid.family)
        steps = partial(steps_of, point)
        if not profile.covers(grid.op, point.args):
            return None
        dtypes = OPERATIONS[grid.op].dtypes(point.args)
        is_own = not is_builtin(spec, "grid", point.grid_id)
        # To make even one step of each grid would take longer than many a whole run.
        is_usual = not is_own and all(dtype in BUILT_IN for dtype in dtypes)
        if not (area.has_inputs(point) if is_usual else next(iter(steps()), None)):
            return None
        rule, condition = spec.rules[grid.rule], _condition(spec, grid.rule, grid.op)
        check = Check(
            point_id,
            grid.rule,
            rule,
            (grid.op,),
            dtypes,
            steps,
            True,
            grid.either,
            condition,
            point,
            _control(spec, grid.rule, grid.op),
            _layouts(point.args),
            point.args.get("format", ""),
        )
        if is_own:
            _require_answers(check, profile)
    except KeyError as missing:
        raise blamed(
            spec, "grid", point.grid_id, f"it needs {missing} in `over` or `args`"
        ) from None
    except ValueError as error:
        raise blamed(spec, "grid", point.grid_id, error) from None
    return check


def steps_of(point: GridPoint) -> Iterable[Step]:
    op, area = point.grid.op, area_of(point.grid.op)
    family = area.families[op, point.grid.family]
    if not point.shape:
        return family(point)
    if OPERATIONS[op].elementwise:
        return elementwise_in_shape(point.shape, family(point))
    if area.in_shape is None:
        raise ValueError(f"`{op}` has no `shapes`")
    return area.in_shape(point)


def _layouts(args: Values) -> tuple[str, ...]:
    return (str(args["layout"]),) if "layout" in args else ()


def _require_answers(check: Check, profile: Profile) -> None:
    """A grid that has no right answers is the spec's error, and must not be blamed on a library."""
    for step, field in itertools.product(check.steps(), OPERATIONS[check.ops[0]].arguments):
        if field.name not in step.call.args:
            raise KeyError(field.name)
    try:
        for step in check.steps():
            list(check.expectation(profile.as_usual(step)).results())
    except NoVerdictError as error:
        raise ValueError(error) from None


def _condition(spec: Spec, rule_id: str, op: str) -> Condition | None:
    if not (name := spec.rules[rule_id].condition):
        return None
    with entry(spec, "rule", rule_id):
        return _named("condition", area_of(op).conditions, op, name)


def _control(spec: Spec, rule_id: str, op: str) -> Control | None:
    if not (name := spec.rules[rule_id].control):
        return None
    with entry(spec, "rule", rule_id):
        return _named("control", area_of(op).controls, op, name)


def _named(what: str, table: Mapping[tuple[str, str], _Entry], op: str, name: str) -> _Entry:
    """The family, condition or control that an area lists under this operation and name."""
    if (op, name) not in table:
        raise ValueError(unknown(f"{what} for `{op}`", name, [n for o, n in table if o == op]))
    return table[op, name]


def _hint(spec: Spec, pattern: str) -> str:
    """Where the checks are, or what may have been meant."""
    if others := [name for name, p in spec.profiles.items() if select_checks(spec, p, pattern)]:
        return f" These profiles do: {', '.join(others)}."
    words = {word for id_ in spec.ids() for word in (id_, *id_.split("/"))}
    close = get_close_matches(pattern.lower(), {*words, *OPERATIONS}, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
