"""Which rule judges which kind of input of a cast, so that any input is judged as `check` would.

A rule reaches as far as its grids do: to their dtypes, their kinds of input and their options.
"""

from collections.abc import Mapping
from typing import NamedTuple

from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_spec.model import GridPoint, Spec
from dtype_spec.profiles import Profile

_OUT_OF_RANGE = {"overflow", "near-overflow", "underflow"}
# The kinds of input whose answers an option can change.
_BEARS_ON = {
    "rounding": {"near-normal", "subnormal", "tie", "inexact", *_OUT_OF_RANGE},
    "overflow": {"unsigned", "infinity", *_OUT_OF_RANGE},
    "subnormals": {"underflow", "near-normal", "subnormal"},
}


class Cover(NamedTuple):
    rule: str
    either: tuple[dict[str, str], ...]  # other options, any of which a single answer may follow


def coverage(
    spec: Spec,
    profile: Profile,
    source: str,
    target: str,
    settled: Mapping[str, str],
    asked: Mapping[str, str] | None = None,
) -> dict[str, Cover]:
    """The rule for each kind of input that is judged. A kind that is missing is not judged.

    `settled` is the cast's convention, from `Conventions.settled`, and `asked` has the options
    that the call sets on top of it.
    """
    if not profile.covers("cast", {"source": source, "target": target}):
        return {}
    held = {**settled, **(asked or {})}
    points = [
        point
        for point in spec.grid_points.values()
        if (point.grid.op, point.grid.family) == ("cast", "boundaries")
        and not point.shape
        and profile.judges(point.grid.rule)
        and (point.args.get("source"), point.args.get("target")) == (source, target)
    ]
    covers: dict[str, Cover] = {}
    # Where two rules speak of one kind, the one that permits less comes first.
    for point in sorted(points, key=lambda point: len(point.grid.either)):
        for kind in point.grid.inputs or KINDS:
            if _reaches(point, kind, settled, held):
                covers.setdefault(kind, Cover(point.grid.rule, point.grid.either))
    return covers


def _reaches(
    point: GridPoint, kind: str, settled: Mapping[str, str], held: Mapping[str, str]
) -> bool:
    """Whether what the grid asks of this kind of input also holds under the `held` options."""
    for option, choice in held.items():
        own = point.args.get(option, settled[option])
        # Chopping is no rounding: it changes even a NaN.
        matters = option in point.args or kind in _BEARS_ON[option] or "chop" in (own, choice)
        if own != choice and matters:
            return False
    return True
