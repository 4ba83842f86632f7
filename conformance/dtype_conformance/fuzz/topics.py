"""Sort a profile's grids into topics, which take turns at the fuzzer's time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hypothesis import strategies as st

from dtype_conformance.area import area_of
from dtype_conformance.fuzz.trials import Probe, Trial
from dtype_conformance.planning.patterns import Patterns, selector
from dtype_conformance.session import Session


class Topic(NamedTuple):
    name: str
    point_ids: list[str]
    trials: Callable[[Sequence[Probe]], st.SearchStrategy[Trial]]


def find_topics(session: Session, patterns: Patterns) -> list[Topic]:
    """A topic for each rule and operation, which an area may split, and any for sequences."""
    topics: dict[tuple[str, Any], list[str]] = defaultdict(list)
    is_selected = selector(patterns)
    for point_id, point in session.spec.grid_points.items():
        rule, op = point.grid.rule, point.grid.op
        if not session.profile.judges(rule) or op not in session.implementation.greeting.operations:
            continue
        if point.shape:
            continue
        fuzzing = area_of(op).fuzzing()
        if (op, point.grid.family) in fuzzing.strategies and is_selected(point_id, rule, [op]):
            if (detail := fuzzing.topic(point)) is not None:
                topics[f"{rule}: {op}{detail}", _single_calls].append(point_id)
            if fuzzing.is_in_sequences(point):
                topics["sequences", _sequences].append(point_id)
    return [Topic(name, point_ids, trials) for (name, trials), point_ids in topics.items()]


@st.composite
def _single_calls(draw: st.DrawFn, probes: Sequence[Probe]) -> Trial:
    chosen = probes[draw(st.sampled_from(range(len(probes))))]
    grid = chosen.point.grid
    strategy = area_of(grid.op).fuzzing().strategies[grid.op, grid.family]
    return [(chosen, strategy(draw, chosen.point))]


@st.composite
def _sequences(draw: st.DrawFn, probes: Sequence[Probe]) -> Trial:
    by_op = {probe.point.grid.op: probe for probe in probes}
    points = {op: probe.point for op, probe in by_op.items()}
    steps = area_of(probes[0].point.grid.op).fuzzing().sequence(draw, points)
    return [(by_op[step.call.op], step) for step in steps]
