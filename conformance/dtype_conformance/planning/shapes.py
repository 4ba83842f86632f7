"""The shapes that every operation on an array meets, and how to make large inputs cheaply.

A kernel's faults lie in its tiles, tails and index types, and most kernels take only some shapes.
So a grid may ask for its inputs again in any of these, each as a check of its own:

- aligned: whole tiles. This enters the fast path, and many kernels take nothing else.
- ragged: one under and one over a tile, with both axes past 256.
- layer: a real layer, which is past what an index of 20 bits holds.
- thin: each axis in turn past what an index of 16 bits holds, or of 20 if the call stays small.
- again: one shape twice, with other contents, which shows state that is kept between calls.

Short arrays are the families' own. A large input is gathered from a small pool of hard ones, in a
seeded order. Its right answer is then the same gather of the pool's answer.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from dtype_conformance.planning.grids import noise
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call, Pool, Step, Values
from dtype_spec.operations import OPERATIONS

TILE = 128
LARGE_SHAPES = "layer", "thin"
GROUP_SIZES = 32, 64, 128
# A thin matrix may have this many elements. One with more would cost more than a layer does.
MOST_ELEMENTS = 2**21 + 2**16

_MATRICES = {
    "aligned": [(TILE, TILE), (TILE, 2 * TILE)],
    "ragged": [(3 * TILE - 1, 3 * TILE + 1), (3 * TILE + 1, 3 * TILE - 1)],
    "layer": [(512, 4096)],
    "again": [(TILE, TILE), (TILE, TILE)],
}
_LENGTHS = {
    "aligned": [TILE**2],
    "ragged": [TILE**2 - 1, TILE**2 + 1],
    "layer": [2**20 + TILE**2],
    "thin": [2**20 + 3],
    "again": [TILE**2, TILE**2],
}
# It has no factor in common with any length, so its multiples visit each place once.
_PRIME = 2**31 - 1


def lengths(shape: str) -> list[int]:
    """The length of each call of a flat array."""
    return _LENGTHS[shape]


def matrices(shape: str, unit: tuple[int, int] = (1, 1)) -> list[tuple[int, int]]:
    """The rows and columns of each call. Both are whole numbers of `unit`, a block or a tile."""
    if shape == "thin":
        return list(_thin(*unit))
    height, width = unit
    if shape == "ragged":  # one unit under or over
        return [
            (_beside(rows, height), _beside(columns, width)) for rows, columns in _MATRICES[shape]
        ]
    return [(_whole(rows, height), _whole(columns, width)) for rows, columns in _MATRICES[shape]]


def is_aligned(call: Call) -> bool:
    """Whether a kernel that has only whole tiles takes it: each axis of its elements is such."""
    operation = OPERATIONS[call.op]
    arrays = [call.args[field.name] for field in operation.arguments if field.is_array]
    if "shape" in call.args:
        shape = call.args["shape"]
    elif "count" in call.args or operation.elementwise:
        shape = (operation.element_count(call.args),)
    else:
        shape = next((array.shape for array in arrays if isinstance(array, np.ndarray)), (0,))
    return bool(shape) and all(length > 0 and length % TILE == 0 for length in shape)


def order(label: str, pool_size: int, count: int) -> Array:
    """`count` indices into a pool, which follow no pattern. If there is room, each comes."""
    start = int.from_bytes(noise(label, 2), "little")
    words = _words(2 ** (start + count).bit_length())[start : start + count]
    size = np.uint32(pool_size)
    indices = (words - words // size * size).astype(np.intp)  # NumPy's `%` is far slower
    if pool_size <= count:
        indices[(start + np.arange(pool_size) * _PRIME) % count] = np.arange(pool_size)
    return np.asarray(indices)


def gathered(small: Step, indices: Array, arrays: Iterable[str]) -> Step:
    """The step with these arrays, and so each part of its result, indexed along the first axis."""
    op, args = small.call
    axis = -1 if OPERATIONS[op].elementwise else 0  # a matrix of operands has a column for each
    large = {name: args[name].take(indices, axis=axis) for name in arrays}

    def gather(result: Values) -> Values:
        return {name: items.take(indices, axis=0) for name, items in result.items()}

    pool = Pool({name: args[name] for name in large}, large, gather)
    return Step(Call(op, args | large), refusal=small.refusal, pool=pool)


def elementwise_in_shape(shape: str, steps: Iterable[Step]) -> Iterator[Step]:
    """An elementwise family's inputs. All are aligned, and the other shapes take its first step."""
    for small in steps:
        arrays = OPERATIONS[small.call.op].elementwise
        pool_size = small.call.args[arrays[0]].shape[-1]
        for place, length in enumerate(lengths(shape)):
            count = _whole(pool_size, length) if shape == "aligned" else length
            yield gathered(small, order(f"{shape} {place}", pool_size, count), arrays)
        if shape != "aligned":
            return


def _thin(height: int, width: int) -> Iterator[tuple[int, int]]:
    """Past 16 bits in units, or past 20 in elements, as far as the limit on elements allows."""
    for is_tall in True, False:
        along, across = (height, width) if is_tall else (width, height)
        wanted = (2**16 + 3) * along, _whole(2**20 + 3, along), _whole(2**16 + 3, along)
        if fitting := [length for length in wanted if length * across <= MOST_ELEMENTS]:
            yield (max(fitting), across) if is_tall else (across, max(fitting))


def _whole(length: int, unit: int) -> int:
    return -(-length // unit) * unit


def _beside(length: int, unit: int) -> int:
    """`length` is one beside a multiple of a tile. This is one unit beside such a multiple."""
    side = 1 if length % TILE == 1 else -1
    multiple = _whole(length - side, max(TILE, 4 * unit))
    return _whole(multiple, unit) + side * unit


@lru_cache(maxsize=8)
def _words(count: int) -> Array:
    """A longer run of these starts with any shorter one."""
    return np.frombuffer(noise("order", 4 * count), "<u4")
