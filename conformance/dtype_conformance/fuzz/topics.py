"""Sort a profile's grids into topics, which take turns at the fuzzer's time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hypothesis import strategies as st

from dtype_conformance.checks import grid_check
from dtype_conformance.fuzz import casts, quantization, storage
from dtype_conformance.fuzz.trials import Draw, Drawers, Probe, Trial
from dtype_conformance.patterns import Patterns, matches
from dtype_spec.dtypes import WIDTHS
from dtype_spec.model import GridPoint, Spec
from dtype_spec.profiles import Profile

DRAWERS: Drawers = {**storage.DRAWERS, **casts.DRAWERS, **quantization.DRAWERS}
# `check` itself tries nearly every code of a narrower source.
_NARROWEST_SOURCE = 32


class Topic(NamedTuple):
    name: str
    point_ids: list[str]
    trials: Callable[[Sequence[Probe]], st.SearchStrategy[Trial]]


def find_topics(spec: Spec, profile: Profile, ops: Sequence[str], pattern: Patterns) -> list[Topic]:
    """A topic for each rule and operation, and one for sequences."""
    by_name, in_sequence = defaultdict(list), []
    for point_id, point in spec.grid_points.items():
        rule, op = point.grid.rule, point.grid.op
        is_judged = rule in profile.rules and rule not in profile.open_rules
        if is_judged and op in ops and _is_fuzzed(point) and matches(pattern, point_id, rule):
            width = f" of {WIDTHS[point.args['source']]} bits" if op == "cast" else ""
            by_name[f"{rule}: {op}{width}"].append(point_id)
            if op in storage.SEQUENCE_OPS and point.args["dtype"] == storage.SEQUENCE_DTYPE:
                in_sequence.append(point_id)
    topics = [Topic(name, point_ids, _single_calls) for name, point_ids in by_name.items()]
    return topics + [Topic("sequences", in_sequence, _sequences)] * bool(in_sequence)


def probe(spec: Spec, profile: Profile, point_id: str) -> Probe | None:
    check = grid_check(spec, profile, point_id)
    return check and Probe(check, spec.grid_points[point_id])


def _is_fuzzed(point: GridPoint) -> bool:
    if (point.grid.op, point.grid.family) not in DRAWERS:
        return False
    return point.grid.op != "cast" or WIDTHS[point.args["source"]] >= _NARROWEST_SOURCE


def _single_calls(probes: Sequence[Probe]) -> st.SearchStrategy[Trial]:
    @st.composite
    def single_calls(draw: Draw) -> Trial:
        chosen = probes[draw(st.sampled_from(range(len(probes))))]
        grid = chosen.point.grid
        return [(chosen, DRAWERS[grid.op, grid.family](draw, chosen.point))]

    return single_calls()


def _sequences(probes: Sequence[Probe]) -> st.SearchStrategy[Trial]:
    return storage.sequences({chosen.point.grid.op: chosen for chosen in probes})
