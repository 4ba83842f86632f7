"""The dtypes that are checked only on request, and that a run left out for that reason."""

from dtype_conformance.judging.result import Result
from dtype_conformance.planning.patterns import Patterns, selector
from dtype_spec.dtypes import GROUPS
from dtype_spec.model import Spec
from dtype_spec.profiles import Profile


def unasked_dtypes(
    spec: Spec, profile: Profile, patterns: Patterns, results: list[Result]
) -> list[str]:
    """A note that names them, if the implementation answered for another of ggml's types."""
    if not profile.missing_dtypes.isdisjoint(GROUPS["ggml"]):
        return []
    answered = {result.op for result in results if result.inputs and "ggml" in result.id}
    is_selected = selector(patterns)
    unasked: set[str] = set()
    for point_id, point in spec.grid_points.items():
        rule_id, op = point.grid.rule, point.grid.op
        is_relevant = op in answered and rule_id in profile.rules
        if is_relevant and (not patterns or is_selected(point_id, rule_id, [op])):
            unasked |= profile.unasked_in(point.args)
    if not unasked:
        return []
    return [
        f"these types were not asked about: {', '.join(sorted(unasked))}. "
        "To have them checked, list them in the adapter's `DTYPES`, or use --profile ggml-all"
    ]
