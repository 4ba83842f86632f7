"""Give an implementation the costly shapes with dtypes that it takes, if it takes no usual ones.

The spec gives `ragged`, `layer` and `thin` to only some points of a grid, since a library mostly
has one loop for all its dtypes. A kernel for a single dtype and group size may have none of those
points, and would then pass without having met a real size.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

from dtype_conformance.planning.checks import Check, grid_check
from dtype_spec.entries import is_builtin
from dtype_spec.model import Spec
from dtype_spec.profiles import Profile

_COSTLY_SHAPES = "ragged", "layer", "thin"


def in_missing_shapes(
    spec: Spec, profile: Profile, checks: list[Check], verdict_of: Callable[[Check], str]
) -> Iterator[Check]:
    """At most one more check for each operation and shape."""
    by_id = {check.id: check for check in checks}
    by_op: dict[str, list[Check]] = defaultdict(list)
    for check in checks:
        if check.point and not check.shape and check.point.grid.shapes:
            by_op[check.ops[0]].append(check)

    def verdict_in_tiles(plain: Check) -> str:
        return verdict_of(by_id.get(f"{plain.id}/aligned", plain))

    for plain_checks in by_op.values():
        for shape in _COSTLY_SHAPES:
            usual = [check for check in plain_checks if f"{check.id}/{shape}" in by_id]
            if not usual or any(verdict_in_tiles(check) != "unsupported" for check in usual):
                continue
            others = [check for check in plain_checks if _can_be_given(shape, check, spec)]
            # A point that passes in tiles shows best what only this shape does.
            passing = (check for check in others if verdict_in_tiles(check) == "passed")
            failing = (check for check in others if verdict_in_tiles(check) == "failed")
            if chosen := next(chain(passing, failing), None):
                point_id = f"{chosen.id}/{shape}"
                if shaped := grid_check(spec.with_points([point_id]), profile, point_id):
                    yield shaped


def _can_be_given(shape: str, plain: Check, spec: Spec) -> bool:
    assert plain.point is not None
    is_new = f"{plain.id}/{shape}" not in spec.grid_points
    is_ours = is_builtin(spec, "grid", plain.point.grid_id)
    return is_new and is_ours and shape in plain.point.grid.shapes
