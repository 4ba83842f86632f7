"""What every legitimate recipe does, whichever scales it chooses."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks import bounds
from dtype_conformance.areas.blocks.encoding import Encoding, read_encoding, shown
from dtype_conformance.areas.blocks.formats import distance_to_nearest
from dtype_conformance.expectation import Breach, Condition
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values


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


def _zeros(encoding: Encoding) -> Breach | None:
    is_lost = ~encoding.reals.any(axis=-1, keepdims=True) & (encoding.values != 0)
    if not is_lost.any():
        return None
    note = encoding.outcome(encoding.first(is_lost))
    return _breach("a block of zeros does not come back as zeros", encoding, is_lost, note)


def _independent(encoding: Encoding) -> Breach | None:
    seen: dict[bytes, tuple[int, ...]] = {}
    block: tuple[int, ...]
    for block in np.ndindex(encoding.reals.shape[:2]):
        twin = seen.setdefault(encoding.reals[block].tobytes(), block)
        unlike = np.flatnonzero(encoding.values[block] != encoding.values[twin])
        if unlike.size:
            here, there = (*block, int(unlike[0])), (*twin, int(unlike[0]))
            other = f"{shown(encoding.values[there])} at {encoding.place(there)}"
            note = f"{encoding.outcome(here)}, but in an equal block it is {other}"
            return Breach("equal blocks are encoded differently", note)
    return None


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
        "zeros": _zeros,
        "independent": _independent,
    }.items()
}
