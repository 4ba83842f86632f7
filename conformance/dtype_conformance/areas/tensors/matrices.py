"""Matrices as kernels take them, gathered from a pool of channels that holds the hard inputs.

A kernel declines every kind of call but its own, and a check passes only if all of it is answered.
So a point has one kind. Its family says what the zero points are, and its `block_size` whether a
scale serves a row or a group along a row. An `axis` that says otherwise transposes the matrix.

Each channel of the pool has one scale and zero point. A row or a group of a matrix takes those
of one channel, and only that channel's elements, so the answer is the same gather of the pool's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.tensors import inputs
from dtype_conformance.areas.tensors.small import Granularity, has_e8m0_scales, real_dtype_of
from dtype_conformance.planning.grids import noise_words, step
from dtype_conformance.planning.shapes import TILE, matrices, order
from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.defined import cache_by_dtype
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint

FAMILIES = "zero-points", "no-zero-points", "midpoint"
_KINDS = "tie", "outlier", "power-of-two", "many-channels", "wide-scales", "least-scale"

# The exponent of each channel's scale. Real ones lie around -10. No scale is subnormal, and in
# float16 the widest code stays finite.
_EXPONENTS = np.array([-64, -40, -30, *range(-24, 4), 20])
_FLOAT16_EXPONENTS = np.resize(np.arange(-14, -2), _EXPONENTS.size)
# Nearly all that e8m0 holds. Under these, each product of a code is still a normal float32.
_WIDE_EXPONENTS = np.arange(-108, 110, 7)
# 2^-127 is the least e8m0, and is subnormal as a float32.
_LEAST_EXPONENTS = np.resize([-127, -126, -127, -125], _EXPONENTS.size)


class _Channels(NamedTuple):
    items: Array  # [channels, width], numbers or codes
    scales: Array
    zero_points: Array


def granularities(point: GridPoint) -> list[Granularity]:
    """Of each call. Without a shape there is one short call."""
    size = point.args.get("block_size", 0)
    if not point.shape:
        return [granularity(point, 5, 3 * size or 67)]
    height = 3 * TILE if "many-channels" in point.grid.inputs else 1
    # An unusual size leaves a short group at the end of each row.
    width = size if size and TILE % size == 0 else 1
    shapes = matrices(point.shape, (height, width))
    # Other values or another precision need no second aligned shape.
    if point.shape == "aligned" and (point.grid.inputs or real_dtype_of(point) != "float32"):
        shapes = shapes[-1:]
    return [granularity(point, *shape) for shape in shapes]


def granularity(point: GridPoint, rows: int, columns: int) -> Granularity:
    size = point.args.get("block_size", 0)
    where = Granularity((rows, columns), point.args.get("axis", 1 if size else 0), size)
    return where._replace(shape=(columns, rows)) if _is_transposed(where) else where


def only_zero_point(point: GridPoint) -> int | None:
    """The zero point of every channel, unless each has its own. Few libraries give a float any."""
    dtype, family = lookup(point.args["dtype"]), point.grid.family
    if family == "no-zero-points" or (dtype.kind == "float" and family != "zero-points"):
        return 0
    low, high = limits(dtype)
    return (low + high + 1) // 2 if family == "midpoint" else None


def gathered(point: GridPoint, where: Granularity, label: str = "") -> Step:
    is_transposed = _is_transposed(where)
    rows, columns = where.shape[::-1] if is_transposed else where.shape
    in_units = _in_groups if where.block_size else _in_rows
    pool, chosen, gather = in_units(point, rows, columns, label)

    def placed(array: Array) -> Array:
        return np.ascontiguousarray(array.T if is_transposed else array)

    def gather_result(result: Values) -> Values:
        return {part: placed(gather(items)) for part, items in result.items()}

    name = "reals" if point.grid.op == "quantize_tensor" else "values"
    small = {name: pool.items, "scales": pool.scales, "zero_points": pool.zero_points}
    large = {
        name: placed(gather(pool.items)),
        "scales": placed(pool.scales.take(chosen)),
        "zero_points": placed(pool.zero_points.take(chosen)),
    }
    options = {"axis": where.axis, "block_size": where.block_size}
    made = step(point, **large, **options, real_dtype=real_dtype_of(point))
    if rows * columns < pool.items.size:
        return made
    return made._replace(pool=Pool(small | {"axis": 0, "block_size": 0}, large, gather_result))


def _is_transposed(where: Granularity) -> bool:
    return where.axis % 2 != (1 if where.block_size else 0)


# A pool, the channel of each row or group, and how to make the matrix from the pool's items.
_Gather = tuple[_Channels, Array, Callable[[Array], Array]]


def _in_rows(point: GridPoint, rows: int, columns: int, label: str) -> _Gather:
    pool = _pool_of(point, TILE)
    chosen = order(f"rows {label}", len(pool.items), rows)
    places = order(f"columns {label}", TILE, columns)

    def gather(items: Array) -> Array:
        if rows < len(items):  # this keeps the array in between small
            return items.take(chosen, axis=0).take(places, axis=1)
        return items.take(places, axis=1).take(chosen, axis=0)

    return pool, chosen, gather


def _in_groups(point: GridPoint, rows: int, columns: int, label: str) -> _Gather:
    size = point.args["block_size"]
    groups_in_a_channel, groups_in_a_row = -(-TILE // size), -(-columns // size)
    pool = _pool_of(point, groups_in_a_channel * size)
    groups = order(f"groups {label}", pool.items.size // size, rows * groups_in_a_row)

    def gather(items: Array) -> Array:
        whole_groups = items.reshape(-1, size).take(groups, axis=0)
        return whole_groups.reshape(rows, -1)[:, :columns]

    return pool, groups.reshape(rows, -1) // groups_in_a_channel, gather


def _pool_of(point: GridPoint, width: int) -> _Channels:
    grid = point.grid
    for kind in grid.inputs:
        if kind not in _KINDS:
            raise ValueError(unknown("kind of input", kind, _KINDS))
    zero_point = only_zero_point(point)
    kinds = (*grid.inputs, "power-of-two") if has_e8m0_scales(point) else grid.inputs
    return _pool(grid.op, point.args["dtype"], real_dtype_of(point), zero_point, kinds, width)


@cache_by_dtype
def _pool(
    op: str, dtype: str, real_dtype: str, zero_point: int | None, kinds: tuple[str, ...], width: int
) -> _Channels:
    """With None for `zero_point`, each channel has its own."""
    count = _EXPONENTS.size
    scales = _scales(real_dtype, kinds)
    if zero_point is None:
        zero_points = inputs.codes(dtype, _noise_with_ends("zero points", 1, count))
    else:
        zero_points = np.full(count, zero_point, np.int64)
    items = inputs.codes(dtype, _noise_with_ends("codes", count, width))
    if op == "quantize_tensor":
        has_ties = "tie" in kinds
        of_each_element = scales.repeat(width), zero_points.repeat(width)
        elements = inputs.Elements(dtype, real_dtype, *of_each_element)
        items = inputs.hard_reals(elements, items, noise_words("moves", items.size), has_ties)
        if "outlier" in kinds:
            words = noise_words("outliers", items.size)
            items = inputs.with_outliers(elements, items, words, has_least_code=has_ties)
    return _Channels(items.reshape(count, width), scales.astype(np.float32), zero_points)


def _scales(real_dtype: str, kinds: tuple[str, ...]) -> Array:
    exponents = _FLOAT16_EXPONENTS if real_dtype == "float16" else _EXPONENTS
    if "wide-scales" in kinds:
        exponents = _WIDE_EXPONENTS
    elif "least-scale" in kinds:
        exponents = _LEAST_EXPONENTS
    fractions = noise_words("scales", exponents.size) % 2**23 / 2**23
    if "power-of-two" in kinds:
        fractions[:] = 0
    elif "tie" in kinds:  # under a power of two, a tie is exact at any precision
        fractions[::2] = 0
    return rounded_to(real_dtype, np.ldexp(1 + fractions, exponents))


def _noise_with_ends(label: str, runs: int, length: int) -> Array:
    """Each run starts with the words that give the least and the greatest code."""
    words = noise_words(label, runs * length).reshape(runs, length).copy()
    words[:, :2] = 0, -1
    return words.ravel()
