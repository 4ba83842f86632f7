"""The families of groups. Each point has one dtype and one shape of group, as kernels do."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.groups import encoded, weights
from dtype_conformance.areas.groups.encoding import Cut
from dtype_conformance.areas.groups.weights import Pattern, Spread
from dtype_conformance.planning.grids import step
from dtype_conformance.planning.shapes import LARGE_SHAPES, MOST_ELEMENTS, TILE, matrices
from dtype_spec.calls import Step, Values
from dtype_spec.model import GridPoint

# Where a matrix is no whole number of groups. An implementation may refuse it.
SHORT_GROUPS = "short-groups"
# For each family to encode: the patterns of its groups, and the spreads that each comes in.
TO_ENCODE: dict[str, tuple[tuple[Pattern, ...], tuple[Spread, ...]]] = {
    "usual": (weights.USUAL, ("even", "bell")),
    "hard": (weights.HARD, ("long-tailed",)),
    "constant": (weights.CONSTANT, ("bell",)),
    "extreme": (weights.EXTREME, ("bell",)),
    "mixed": ((*weights.USUAL, *weights.CONSTANT[:2]), ("even",)),
    SHORT_GROUPS: (weights.HARD, ("even",)),
}


def cut_of(group_shape: tuple[int, ...], rows: int, columns: int) -> Cut:
    """A length of 0 in a grid's `group_shape` is the whole axis."""
    height, width = group_shape
    return Cut((rows, columns), (height or rows, width or columns))


def cuts(point: GridPoint) -> list[Cut]:
    group_shape = point.args["group_shape"]
    if len(group_shape) != 2 or min(group_shape) < 0:
        raise ValueError('`group_shape` must be "row", "tensor", or such as "1x128"')
    return [cut_of(group_shape, *shape) for shape in _shapes(point, *group_shape)]


def _shapes(point: GridPoint, height: int, width: int) -> list[tuple[int, int]]:
    unit = max(height, 1), max(width, 1)
    if 12 * unit[0] * unit[1] > MOST_ELEMENTS:
        raise ValueError(f"a grid's groups may have {MOST_ELEMENTS // 12:,} elements at most")
    if point.grid.family == SHORT_GROUPS:
        short = [(2 * height + 1, 2 * unit[1] - 1), (3, unit[1] + 1), (3, unit[1] // 2 + 1)]
        return matrices(point.shape) if point.shape else short
    if not point.shape:
        if height > 1:
            return [(height, 2 * unit[1])]
        return [(1, width or 7), (19, 3 * width or 67)]
    if point.shape not in ("aligned", "again"):
        return matrices(point.shape, unit)
    # Wider than a tile, so that a row or a tensor is not taken for a group or a tile.
    [_, (rows, columns)] = matrices("aligned", unit)
    shape = rows * (2 if height > 1 else 1), TILE if height == 1 and width in (32, 64) else columns
    return [shape] * (2 if point.shape == "again" else 1)


def steps(point: GridPoint) -> Iterator[Step]:
    for place, cut in enumerate(cuts(point)):
        yield from steps_in(point, cut, f"{point.shape} {place}")


def steps_in(point: GridPoint, cut: Cut, label: str) -> Iterator[Step]:
    make = _to_encode if point.grid.op == "group_encode" else _to_decode
    real_dtype = point.args.get("real_dtype", "float32")
    for arrays in make(point, cut, real_dtype, label):
        made = step(point, **arrays, group_shape=cut.group_shape)
        yield made._replace(refusal="allowed") if point.grid.family == SHORT_GROUPS else made


def _to_encode(point: GridPoint, cut: Cut, real_dtype: str, label: str) -> Iterator[Values]:
    """A matrix of few groups comes several times, until each pattern has had its turn."""
    patterns, spreads = TO_ENCODE[point.grid.family]
    down, across = cut.counts
    turns = {"thin": 1, "layer": 2, "ragged": 2, "again": 1}.get(point.shape, len(patterns))
    for first in range(0, turns, down * across):
        in_turn = patterns[first:] + patterns[:first]
        for spread in spreads:
            yield {"reals": weights.matrix(cut, in_turn, spread, real_dtype, f"{label} {first}")}


def _to_decode(point: GridPoint, cut: Cut, real_dtype: str, label: str) -> Iterator[Values]:
    family = "no-offsets" if point.grid.family == SHORT_GROUPS else point.grid.family
    yield encoded.arguments(family, point.args["dtype"], real_dtype, cut, label)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    smaller = GridPoint(point.grid_id, point.grid, point.combination, "aligned")
    for cut in cuts(smaller if point.shape in LARGE_SHAPES else point):
        if point.grid.op == "group_encode":
            yield {"reals": np.ones(cut.shape, np.float32), "group_shape": cut.group_shape}
            continue
        made = next(_to_decode(point, cut, point.args.get("real_dtype", "float32"), "blank"))
        blank = {name: np.full_like(array, array.flat[0]) for name, array in made.items()}
        yield blank | {"group_shape": cut.group_shape}


FAMILIES: Families = {
    **{("group_encode", family): steps for family in TO_ENCODE},
    **{("group_decode", family): steps for family in (*encoded.FAMILIES, SHORT_GROUPS)},
}
