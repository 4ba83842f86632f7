"""What the families of all areas share.

A family turns one point of a grid into the steps of one check. Its inputs never vary between runs,
machines or NumPy versions.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from dtype_reference.dtypes import Array
from dtype_spec.calls import Call, Step, Values
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS

# Around the widths of vector registers, where a loop's body hands over to its tail.
SHORT_LENGTHS = (*range(1, 19), 31, 32, 33, 63, 64, 65, 127, 129)
# Odd, past 2^16, and short enough for a pure Python implementation to answer in time.
LONGEST_PIECE = 100_003


def step(point: GridPoint, **args: Any) -> Step:
    return Step(Call(point.grid.op, point.args | args))


def elementwise_step(
    point: GridPoint, repeat_short: bool, scalars: Values | None = None, **arrays: Array
) -> Step:
    """One step over whole arrays. `repeat_short` asks for a sample again at many short lengths."""
    count = len(next(iter(arrays.values())))
    pieces = [min(LONGEST_PIECE, count - start) for start in range(0, count, LONGEST_PIECE)]
    if repeat_short:
        # A prime number of inputs, so that each comes back at ever different positions.
        again = np.resize(_places(count, 31), sum(SHORT_LENGTHS))
        arrays = {name: np.concatenate([array, array[again]]) for name, array in arrays.items()}
        pieces += SHORT_LENGTHS
    return step(point, **(scalars or {}), **arrays)._replace(pieces=tuple(pieces))


def empty_steps(point: GridPoint) -> Iterator[Step]:
    """An empty array, and then one zero, which shows that the dtypes are supported at all."""
    operation = OPERATIONS[point.grid.op]
    field = operation.parameters[operation.elementwise[0]]
    for elements in [], [0]:
        array = field.type.load(elements, field.dtype(point.args))
        yield step(point, **{field.name: array})


def sample(array: Array, count: int) -> Array:
    """At most `count` elements from all over the array, at uneven gaps, in order."""
    return np.asarray(array[_places(array.size, count)])


def _places(size: int, count: int) -> Array:
    if size <= count:
        return np.arange(size)
    gap = size // count
    return np.asarray(np.arange(count) * gap + noise_words("sample", count) % 65521 % gap)


def noise(label: str, size: int) -> bytes:
    return hashlib.shake_128(label.encode()).digest(size)


def noise_words(label: str, count: int) -> Array:
    return np.frombuffer(noise(label, 8 * count), "<i8")
