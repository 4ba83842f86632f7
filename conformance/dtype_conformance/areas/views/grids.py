"""Families of views. Each holds one kind, as a library may decline any."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.planning.grids import noise_words, step
from dtype_conformance.planning.shapes import LARGE_SHAPES, TILE, matrices, order
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.model import GridPoint

# A shape, its strides, and the item of the memory that comes first.
View = tuple[tuple[int, ...], tuple[int, ...], int]

VIEWS: dict[str, list[View]] = {
    "transposed": [
        ((2, 3), (1, 2), 0),
        ((4, 4), (1, 4), 0),
        ((2, 3, 4), (1, 8, 2), 0),
        ((2, 5, 3, 4), (60, 1, 20, 5), 0),
        ((67, 65), (1, 67), 0),
    ],
    "sliced": [
        ((3,), (2,), 0),
        ((2, 3), (5, 1), 0),
        ((3, 1, 2), (2, 99, 7), 1),
        ((5, 35), (37, 1), 0),
        ((2051,), (3,), 0),
    ],
    "offset": [((), (), 3), *(((67,), (1,), start) for start in (1, 3, 64, 257))],
    "reversed": [
        ((3,), (-1,), 2),
        ((2, 3), (-3, 1), 3),
        ((2, 3), (3, -1), 2),
        ((2051,), (-2,), 4100),
    ],
    "broadcast": [
        ((3,), (0,), 1),
        ((2, 3), (0, 1), 0),
        ((3, 67), (0, 1), 0),
        ((515, 9), (1, 0), 0),
    ],
}
# A long memory is gathered from a pool of runs. Their length is prime, so no tile matches it.
_RUNS, _RUN_LENGTH = 67, 61


def over_hard_values(point: GridPoint, view: View, label: str = "") -> Step:
    memory = _hard_codes(point, f"memory {label} {view}", _memory_size(view))
    return step(point, **_arguments(memory, view))


def in_shape(point: GridPoint) -> Iterator[Step]:
    pool = _hard_codes(point, "pool", _RUNS * _RUN_LENGTH)
    for place, shape in enumerate(matrices(point.shape)):
        views = _matrix_views(point.grid.family, *shape)
        view = views[place] if point.shape in ("aligned", "ragged") else views[0]
        yield _gathered(point, pool, view, f"{point.shape} {place}")


def blank_calls(point: GridPoint) -> Iterator[Values]:
    if not point.shape:
        return
    is_large = point.shape in LARGE_SHAPES
    item = code_type(lookup(point.args["source"]))
    for shape in [(2, 3), (2 * TILE, 4 * TILE)] if is_large else matrices(point.shape):
        for view in _matrix_views(point.grid.family, *shape):
            yield _arguments(np.zeros(_memory_size(view), item), view)


def _matrix_views(family: str, rows: int, columns: int) -> list[View]:
    """Two views of the family that have this shape. The first needs less memory, or as much."""
    strides_and_starts = {
        "transposed": [((1, rows), 0), ((1, rows + TILE), 0)],
        "sliced": [((columns + min(columns, TILE), 1), 0), ((2 * columns, 2), 0)],
        "offset": [((columns, 1), TILE), ((columns, 1), 3 * TILE)],
        "reversed": [((-columns, 1), (rows - 1) * columns), ((columns, -1), columns - 1)],
        "broadcast": [((0, 1), 0), ((1, 0), 0)],
    }
    return [((rows, columns), strides, start) for strides, start in strides_and_starts[family]]


def _gathered(point: GridPoint, pool: Array, view: View, label: str) -> Step:
    shape, strides, start = view
    size = _memory_size(view)
    runs = order(label, _RUNS, -(-size // _RUN_LENGTH))

    def memory_of(items: Array) -> Array:
        return items.reshape(_RUNS, _RUN_LENGTH).take(runs, axis=0).ravel()[:size]

    def gather(result: Values) -> Values:
        cast = memory_of(result["codes"])
        in_bytes = [stride * cast.itemsize for stride in strides]
        viewed: Array = np.ndarray(shape, cast.dtype, cast, start * cast.itemsize, in_bytes)
        return {"codes": viewed.ravel()}

    small = _arguments(pool, (pool.shape, (1,), 0))
    large = _arguments(memory_of(pool), view)
    return step(point, **large)._replace(pool=Pool(small, large, gather))


def _arguments(memory: Array, view: View) -> Values:
    shape, strides, start = view
    return {"memory": memory, "shape": shape, "strides": strides, "start": start}


def _memory_size(view: View) -> int:
    """Just long enough."""
    shape, strides, start = view
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return start + sum(reach for reach in reaches if reach > 0) + 1


def _hard_codes(point: GridPoint, label: str, count: int) -> Array:
    """Each kind of input comes as often as any other."""
    words = noise_words(label, count)
    dtypes = point.args["source"], point.args["target"]
    by_kind = [inputs_of_kinds(*dtypes, (kind,)) for kind in point.grid.inputs or ("exact",)]
    by_kind = [codes for codes in by_kind if codes.size]
    if not by_kind:
        raise ValueError("the cast has no input of these kinds")
    choices = [codes[(words >> 8) % codes.size] for codes in by_kind]
    return np.asarray(np.choose(words % 251 % len(choices), choices))


def _steps(point: GridPoint) -> Iterator[Step]:
    return (over_hard_values(point, view) for view in VIEWS[point.grid.family])


FAMILIES: Families = {("cast_view", family): _steps for family in VIEWS}
