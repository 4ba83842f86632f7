"""The M, N and K of each call of a check. A kernel may decline one check, and take another."""

from dtype_conformance.areas.matmul import operands
from dtype_conformance.planning.shapes import MOST_ELEMENTS, TILE
from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Values
from dtype_spec.model import GridPoint

Shape = tuple[int, int, int]
# One row has a kernel of its own, and a few have another. Marlin has one for each 16 rows up to
# 64, and a larger tile has 64 or 128.
_ROWS = 1, 2, 5, 13, 27, 45, 61, 65, 129
_PAST_16_BITS, _PAST_20_BITS = 2**16 + 3, 2**20 + 3


def group_of(args: Values) -> int:
    """Where a row is one group, K is still tried in whole vectors."""
    return operands.group_size(args) or 32


def aligned(args: Values, rows: int = TILE) -> Shape:
    return rows, TILE, max(2 * TILE, 2 * group_of(args))


def shapes(point: GridPoint) -> list[Shape]:
    group = group_of(point.args)
    past_256 = (256 // group + 1 | 1) * group
    if "short-groups" in point.grid.inputs:
        few = [(1, 1, 1), (2, 3, group + 1), (1, 17, 3 * group - 1), (5, 16, 2 * group + 6)]
        return [*few, (1, 16, 4096 + group + 7), (65, 19, past_256 + 3)]
    if point.shape == "ragged":
        groups = 259 if group <= 32 else 4096 // group + 1
        few = [(1, 1, group), (2, 3, 3 * group), (1, 17, 5 * group), (5, 48, 7 * group)]
        return [*few, (3, 5, groups * group), (259, 261, past_256)]
    if point.shape == "layer":
        return [(1, 512, 4096), (9, TILE, 4096 + 256)]
    if point.shape == "thin":
        return _thin(point.args)
    if point.shape:
        return [aligned(point.args)] * (2 if point.shape == "again" else 1)
    return [aligned(point.args, rows) for rows in _ROWS]


def _thin(args: Values) -> list[Shape]:
    group = group_of(args)
    tall = [(_PAST_16_BITS, 17, group), (1, _PAST_16_BITS, group)]
    is_affordable = _PAST_16_BITS * group <= MOST_ELEMENTS
    long = [*(tall if is_affordable else []), (1, 1, 2**20 + 4096)]
    if lookup_any(operands.weight_dtype(args)).struct:  # it has only whole blocks
        return long
    return [*long, (_PAST_20_BITS, 1, 1), (1, _PAST_20_BITS, 1)]
