"""An entry of the spec in words: a rule, a case, a point of a grid or a profile."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from dtype_conformance.display.console import Console
from dtype_conformance.display.words import plural, some
from dtype_conformance.expectation import Observation, input_count
from dtype_conformance.judging.examples import example
from dtype_conformance.planning.checks import case_check
from dtype_conformance.targets.pieces import part_of_step
from dtype_spec.calls import Answer, Step
from dtype_spec.dtypes import GROUPS
from dtype_spec.model import Spec
from dtype_spec.operations import OPERATIONS

_MOST_ELEMENTS = 64
_REFUSAL = Answer("refused", {})


def print_rule(console: Console, spec: Spec, rule_id: str) -> None:
    console.line(("rule ", "dim"), (rule_id, "bold"))
    rule = spec.rules[rule_id]
    holding = [profile for profile in spec.profiles.values() if rule_id in profile.rules]
    cases = [case_id for case_id, case in spec.cases.items() if case.rule == rule_id]
    grids = Counter(p.grid_id for p in spec.grid_points.values() if p.grid.rule == rule_id)
    console.rows(
        [
            ("says", rule.text),
            ("source", rule.source),
            ("judged in", ", ".join(p.name for p in holding if rule_id not in p.open_rules)),
            ("open in", ", ".join(p.name for p in holding if rule_id in p.open_rules)),
            *(("case", case_id) for case_id in cases),
            *(("grid", f"{grid} ({plural(n, 'point')})") for grid, n in grids.items()),
            ("file", str(spec.files["rule", rule_id])),
        ],
    )


def print_case(console: Console, spec: Spec, case_id: str) -> None:
    console.line(("case ", "dim"), (case_id, "bold"))
    case, check = spec.cases[case_id], case_check(spec, case_id)
    console.rows([*_rule_rows(spec, case.rule), ("why", case.why)])
    for step in case.steps:
        op, args = step.call
        dtypes = " to ".join(OPERATIONS[op].dtypes(args))
        console.rows([("call", f"{op} {dtypes}" if OPERATIONS[op].converts else op)])
        for single in islice(_elements(step._replace(assumes={})), _MOST_ELEMENTS):
            shown = example(Observation(check.expectation(single), _REFUSAL, np.ones(1, bool)))
            console.rows([("", f"{shown.input}  ->  {shown.expected or 'anything'}")])
        if (rest := input_count(step.call) - _MOST_ELEMENTS) > 0:
            console.rows([("", f"and {plural(rest, 'more element')}")])
    console.rows([("file", str(spec.files["case", case_id]))])


def print_grid_point(console: Console, spec: Spec, point_id: str) -> None:
    console.line(("check ", "dim"), (point_id, "bold"))
    point = spec.grid_points[point_id]
    grid_id, grid, args = point.grid_id, point.grid, point.args
    arguments = OPERATIONS[grid.op].dump_args(args, "literal")
    kinds = f", of the kinds {', '.join(grid.inputs)}" if grid.inputs else ""
    console.rows(
        [
            *_rule_rows(spec, grid.rule),
            ("grid", grid_id),
            ("call", f"{grid.op} with {', '.join(f'{k}={v}' for k, v in arguments.items())}"),
            ("inputs", f"the family {grid.family}{kinds}; the reference gives the answers"),
            ("file", str(spec.files["grid", grid_id])),
        ],
    )


def print_profile(console: Console, spec: Spec, name: str) -> None:
    console.line(("profile ", "dim"), (name, "bold"))
    profile = spec.profiles[name]
    dtypes = [
        dtype
        for dtype in (*GROUPS["stored"], *GROUPS["blocks"], *GROUPS["ggml-all"], *spec.dtypes)
        if dtype not in profile.missing_dtypes and dtype not in profile.unasked_dtypes
    ]
    console.rows(
        [
            ("is", profile.text),
            ("dtypes", "all" if not profile.missing_dtypes else some(dtypes, 40)),
            ("judges", ", ".join(sorted(profile.rules - profile.open_rules))),
            ("observes", ", ".join(sorted(profile.open_rules))),
            ("file", str(spec.files["profile", name])),
        ],
    )


def _rule_rows(spec: Spec, rule_id: str) -> list[tuple[str, str]]:
    rule = spec.rules[rule_id]
    return [("rule", f"{rule_id}: {rule.text}"), ("source", rule.source)]


def _elements(step: Step) -> Iterator[Step]:
    """An elementwise call an element at a time, unless it is to be refused as a whole."""
    if not OPERATIONS[step.call.op].elementwise or step.refusal == "required":
        yield step
        return
    for index in range(input_count(step.call)):
        yield part_of_step(step, slice(index, index + 1))
