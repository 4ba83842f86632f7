"""Sort a profile's grids into topics, which take turns at the fuzzer's time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hypothesis import strategies as st

from dtype_conformance import areas
from dtype_conformance.fuzz.trials import Draw, Probe, Trial
from dtype_conformance.planning.patterns import Patterns, matches
from dtype_conformance.session import Session
from dtype_spec.model import GridPoint
from dtype_spec.operations import AREA_OF


class Topic(NamedTuple):
    name: str
    point_ids: list[str]
    trials: Callable[[Sequence[Probe]], st.SearchStrategy[Trial]]


def fuzz_part(op: str, name: str, default: Any) -> Any:
    """What the `fuzz` module of the operation's area has under this name."""
    return getattr(areas.part(AREA_OF[op], "fuzz"), name, default)


def find_topics(session: Session, patterns: Patterns) -> list[Topic]:
    """A topic for each rule and operation, which an area may split, and any for sequences."""
    topics: dict[tuple[str, Any], list[str]] = defaultdict(list)
    for point_id, point in session.spec.grid_points.items():
        rule, op = point.grid.rule, point.grid.op
        if (
            session.profile.judges(rule)
            and op in session.implementation.greeting.operations
            and (op, point.grid.family) in fuzz_part(op, "STRATEGIES", {})
            and matches(patterns, point_id, rule)
        ):
            if (detail := fuzz_part(op, "topic_of", _no_detail)(point)) is not None:
                topics[f"{rule}: {op}{detail}", _single_calls].append(point_id)
            if sequences := fuzz_part(op, "sequences_with", _no_detail)(point):
                topics["sequences", sequences].append(point_id)
    return [Topic(name, point_ids, trials) for (name, trials), point_ids in topics.items()]


def _no_detail(point: GridPoint) -> str:
    return ""


def _single_calls(probes: Sequence[Probe]) -> st.SearchStrategy[Trial]:
    @st.composite
    def single_calls(draw: Draw) -> Trial:
        chosen = probes[draw(st.sampled_from(range(len(probes))))]
        grid = chosen.point.grid
        strategy = fuzz_part(grid.op, "STRATEGIES", {})[grid.op, grid.family]
        return [(chosen, strategy(draw, chosen.point))]

    return single_calls()
