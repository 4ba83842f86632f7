"""Families of views. Each holds one kind, as a library may decline any."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.planning.grids import noise_words, step
from dtype_spec.calls import Step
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


def over_hard_values(point: GridPoint, view: View, label: str = "") -> Step:
    """The memory is just long enough. It holds each kind of input as often as any other."""
    shape, strides, start = view
    reach = sum(
        max((length - 1) * stride, 0) for length, stride in zip(shape, strides, strict=True)
    )
    words = noise_words(f"memory {label} {view}", start + reach + 1)
    dtypes = point.args["source"], point.args["target"]
    by_kind = [inputs_of_kinds(*dtypes, (kind,)) for kind in point.grid.inputs or ("exact",)]
    by_kind = [codes for codes in by_kind if codes.size]
    if not by_kind:
        raise ValueError("the cast has no input of these kinds")
    choices = [codes[(words >> 8) % codes.size] for codes in by_kind]
    memory = np.choose(words % 251 % len(choices), choices)
    return step(point, memory=memory, shape=shape, strides=strides, start=start)


def _steps(views: list[View], point: GridPoint) -> Iterator[Step]:
    return (over_hard_values(point, view) for view in views)


FAMILIES: Families = {("cast_view", name): partial(_steps, views) for name, views in VIEWS.items()}
