"""A view: element [i, j, ...] is item start + i * strides[0] + j * strides[1] + ... of a memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.casts.casting import cast
from dtype_reference.dtypes import Array, whole_number
from dtype_reference.storage.sizes import natural


def cast_view(
    source: str,
    target: str,
    memory: ArrayLike,
    shape: Sequence[int],
    strides: Sequence[int],
    start: int,
    **options: Any,
) -> Array:
    """The codes of a view, cast with the options of `cast`, in row-major order."""
    return cast(source, target, view_codes(memory, shape, strides, start), **options)


def view_codes(
    memory: ArrayLike, shape: Sequence[int], strides: Sequence[int], start: int
) -> Array:
    items = np.ravel(memory)
    if len(shape) != len(strides):
        raise ValueError(f"a shape of rank {len(shape)} cannot have {len(strides)} strides")
    places = np.array([natural(start)])
    for axis, length in enumerate(shape):
        steps = np.arange(natural(length)) * whole_number(strides[axis])
        places = np.add.outer(places, steps).ravel()
    if ((places < 0) | (places >= items.size)).any():
        raise ValueError(f"the view reaches outside its memory of {items.size} items")
    return np.asarray(items[places])
