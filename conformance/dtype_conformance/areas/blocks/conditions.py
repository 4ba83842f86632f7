"""What a user needs of any encoder, whichever scales it chooses."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks import bounds
from dtype_conformance.areas.blocks.encoding import Encoding, read_encoding, shown
from dtype_conformance.areas.blocks.formats import distance_to_nearest
from dtype_conformance.expectation import Breach, Condition
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

# Over fewer, a sound encoder could be past the limit by luck.
_FEWEST_WEIGHTS = 256


def _breach(kind: str, encoding: Encoding, flags: Array, note: str) -> Breach:
    return Breach(kind, note, encoding.as_matrix(flags))


def _finite(encoding: Encoding) -> Breach | None:
    is_lost = ~np.isfinite(encoding.values)
    if not is_lost.any():
        return None
    note = encoding.outcome(encoding.first(is_lost))
    return _breach("a finite number comes back as infinity or NaN", encoding, is_lost, note)


def _nearest(encoding: Encoding) -> Breach | None:
    least = distance_to_nearest(encoding.dtype, encoding.reals - encoding.offsets, encoding.scales)
    is_far = bounds.errors(encoding) > least + bounds.tie_margin(encoding)
    if not is_far.any():
        return None
    # A search may choose its codes first, and fit its scale to them afterward.
    suspects = np.asarray(is_far.any(axis=-1))
    is_sound = bounds.is_better_than_plain(encoding, suspects) | bounds.is_a_trade(
        encoding, suspects
    )
    is_far[suspects] &= ~is_sound[:, np.newaxis]
    if not is_far.any():
        return None
    index = encoding.first(is_far)
    nearest = f"is off by {shown(least[index])}" if least[index] else "is exact"
    note = f"{encoding.outcome(index)}, where the nearest code {nearest}"
    return _breach("a number does not get the nearest code", encoding, is_far, note)


def _error(encoding: Encoding) -> Breach | None:
    is_worse, bound = bounds.worse_than_any_recipe(encoding)
    if not is_worse.any():
        return None
    row, block = np.argwhere(is_worse)[0]
    index = row, block, bounds.errors(encoding)[row, block].argmax()
    limit = shown(bound[row, block])
    note = f"{encoding.outcome(index)}, where the bound on the block's error is {limit}"
    return _breach("a block's error is too large", encoding, is_worse[..., np.newaxis], note)


def _precision(encoding: Encoding) -> Breach | None:
    count = np.count_nonzero(encoding.reals)
    if count < _FEWEST_WEIGHTS:
        return None
    found = bounds.precision(encoding)
    if found is None or found.ratio <= found.limit:
        return None
    note = (
        f"over these {count:,} weights, its root mean square error is {found.ratio:.2f} times "
        f"the plain recipe's, where the limit is {found.limit:.2f}"
    )
    return _breach("precision is lost", encoding, found.is_coarse[..., np.newaxis], note)


def _zeros(encoding: Encoding) -> Breach | None:
    is_lost = ~encoding.reals.any(axis=-1, keepdims=True) & (encoding.values != 0)
    if not is_lost.any():
        return None
    note = encoding.outcome(encoding.first(is_lost))
    return _breach("a block of zeros does not come back as zeros", encoding, is_lost, note)


def _independent(encoding: Encoding) -> Breach | None:
    """A search may look at a whole row, so equal blocks may differ, but not to one's sheer loss."""
    moved = bounds.errors(encoding)
    rows, blocks = _best_twins(encoding.reals, bounds.root_mean_square(moved))
    losses = moved - moved[rows, blocks]
    is_lost = losses > bounds.tie_margin(encoding)[rows, blocks]
    is_lost &= (losses >= 0).all(axis=-1, keepdims=True)
    if not is_lost.any():
        return None
    suspects = np.asarray(is_lost.any(axis=-1))
    is_lost[suspects] &= ~bounds.is_better_than_plain(encoding, suspects)[:, np.newaxis]
    if not is_lost.any():
        return None
    row, block, element = here = encoding.first(is_lost)
    there = rows[row, block], blocks[row, block], element
    other = f"{shown(encoding.values[there])} at {encoding.place(there)}"
    note = f"{encoding.outcome(here)}, but in an equal block it is {other}"
    return _breach("equal blocks are encoded differently", encoding, is_lost, note)


def _sound(encoding: Encoding) -> Breach | None:
    return _zeros(encoding) or _nearest(encoding) or _error(encoding)


def _best_twins(reals: Array, block_errors: Array) -> tuple[Array, ...]:
    """For each block, the row and the place in it of the equal block with the least error."""
    *_, size = reals.shape
    keys = np.ascontiguousarray(reals).view(f"V{size * reals.itemsize}").ravel().tolist()
    best: dict[bytes, int] = {}
    for place in block_errors.argsort(axis=None, kind="stable").tolist():
        best.setdefault(keys[place], place)
    places = np.array([best[key] for key in keys], int).reshape(block_errors.shape)
    return tuple(np.divmod(places, max(block_errors.shape[1], 1)))


def _judged(
    condition: Callable[[Encoding], Breach | None], args: Values, got: Values
) -> Breach | None:
    """No condition can hold of an answer that has the wrong shape, or is not finite."""
    try:
        encoding = read_encoding(args, got)
    except ValueError as error:
        return Breach("the result has the wrong form", str(error))
    return _finite(encoding) or condition(encoding)


CONDITIONS: dict[tuple[str, str], Condition] = {
    (op, name): partial(_judged, condition)
    for op in ("block_encode", "ggml_encode")
    for name, condition in {
        "finite": _finite,
        "nearest": _nearest,
        "error": _error,
        "precision": _precision,
        "zeros": _zeros,
        "independent": _independent,
        "sound": _sound,
    }.items()
}
