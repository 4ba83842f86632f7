"""What every legitimate recipe does, whichever scales it chooses."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtype_conformance.areas.blocks import bounds
from dtype_conformance.areas.blocks.encoding import Encoding, read_encoding, shown
from dtype_conformance.areas.blocks.formats import distance_to_nearest
from dtype_conformance.judging.expectation import Condition
from dtype_spec.calls import Values


def _finite(encoding: Encoding) -> str | None:
    is_lost = ~np.isfinite(encoding.values)
    return encoding.outcome(encoding.first(is_lost)) if is_lost.any() else None


def _nearest(encoding: Encoding) -> str | None:
    least = distance_to_nearest(encoding.dtype, encoding.reals - encoding.offsets, encoding.scales)
    is_far = bounds.errors(encoding) > least + bounds.tie_margin(encoding)
    if not is_far.any():
        return None
    index = encoding.first(is_far)
    nearest = f"is off by {shown(least[index])}" if least[index] else "is exact"
    return f"{encoding.outcome(index)}, where the nearest code {nearest}"


def _error(encoding: Encoding) -> str | None:
    is_worse, bound = bounds.worse_than_any_recipe(encoding)
    if not is_worse.any():
        return None
    row, block = np.argwhere(is_worse)[0]
    index = row, block, bounds.errors(encoding)[row, block].argmax()
    limit = shown(bound[row, block])
    return f"{encoding.outcome(index)}, where the bound on the block's error is {limit}"


def _zeros(encoding: Encoding) -> str | None:
    is_lost = ~encoding.reals.any(axis=-1, keepdims=True) & (encoding.values != 0)
    return encoding.outcome(encoding.first(is_lost)) if is_lost.any() else None


def _independent(encoding: Encoding) -> str | None:
    seen: dict[bytes, tuple[int, ...]] = {}
    block: tuple[int, ...]
    for block in np.ndindex(encoding.reals.shape[:2]):
        twin = seen.setdefault(encoding.reals[block].tobytes(), block)
        for element in np.flatnonzero(encoding.values[block] != encoding.values[twin]):
            here, there = (*block, int(element)), (*twin, int(element))
            other = f"{shown(encoding.values[there])} at {encoding.place(there)}"
            return f"{encoding.outcome(here)}, but in an equal block it is {other}"
    return None


def _judged(condition: Callable[[Encoding], str | None], args: Values, got: Values) -> str | None:
    """No condition can hold of an answer that has the wrong shape, or is not finite."""
    try:
        encoding = read_encoding(args, got)
    except ValueError as error:
        return str(error)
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
