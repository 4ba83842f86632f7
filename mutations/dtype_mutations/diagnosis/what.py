"""What the wrong items are, in the simplest words that are true of every one of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from dtype_conformance.judging.mismatch import Mismatch
from dtype_reference.dtypes import Array

# With fewer than these, a factor, a neighbour or an order fits by chance.
_ENOUGH_VALUES = 3
_ENOUGH_ITEMS = 8
_FACTOR_WORDS = {0.25: "a quarter of", 0.5: "half", 2.0: "twice", 4.0: "four times"}
_SHIFTS = 1, 2, 4, 8, 16, 32, 64, 128
_TILES = 4, 8, 16, 32, 64, 128

# From the flat indices of a result, in its shape, to those that its values come from.
_Move = Callable[[Array], Array]


def what(mismatches: Sequence[Mismatch]) -> str:
    """A phrase that reads after "it gives", or "" if nothing simple can be said."""
    if not mismatches:
        return ""
    got, right = _wrong_numbers(mismatches)
    with np.errstate(all="ignore"):
        if mismatches[0].item == "padding byte":
            return "wrong padding bits"
        if words := _one_value(got, right):
            return words
        if mismatches[0].item == "byte":
            return _moved_bits(got, right) or moved(mismatches)
        return _simple_change(got, right) or moved(mismatches)


def direction(mismatches: Sequence[Mismatch]) -> str:
    """As `what`, but it says less: only to which side the values err."""
    if not mismatches or not all(own.item == "element" for own in mismatches):
        return ""
    got, right = _wrong_numbers(mismatches)
    for side, holds in (
        ("too low", got < right),
        ("too high", got > right),
        ("too near zero", np.abs(got) < np.abs(right)),
        ("too far from zero", np.abs(got) > np.abs(right)),
    ):
        if holds.all():
            return side
    return ""


def is_one_constant(mismatches: Sequence[Mismatch]) -> bool:
    """Other than zero, infinity and NaN, each of which many faults give."""
    got, _ = _wrong_numbers(mismatches)
    return bool(np.isfinite(got[0]) and got[0] != 0 and (got == got[0]).all())


def _wrong_numbers(mismatches: Sequence[Mismatch]) -> tuple[Array, Array]:
    """What came for each wrong item, and what is right for it."""
    got = np.concatenate([own.numbers(own.got[own.wrong]) for own in mismatches])
    right = np.concatenate([own.numbers(own.right[own.wrong]) for own in mismatches])
    return got, right


def _one_value(got: Array, right: Array) -> str:
    if (got == 0).all():
        return "a zero of the wrong sign" if (right == 0).all() else "zero"
    if np.isnan(got).all():
        return "NaN"
    if np.isinf(got).all():
        return "infinity"
    if np.isnan(right).all():
        return "a number in place of NaN"
    if np.isinf(right).all() and np.isfinite(got).all():
        return "a finite number in place of infinity"
    if (got == got[0]).all() and np.unique(right).size > 2:
        return f"the constant {got[0]:.9g}"
    return ""


def _simple_change(got: Array, right: Array) -> str:
    if (got == -right).all():
        return "the wrong sign"
    if np.unique(right).size < _ENOUGH_VALUES:
        return ""
    excess = got - right
    if excess[0] and excess[0] % 1 == 0 and (excess == excess[0]).all():
        return f"values that are {abs(excess[0]):.9g} too {'high' if excess[0] > 0 else 'low'}"
    # Beside the ends of its range, a float cannot hold the product.
    factor = np.median(got[right != 0] / right[right != 0]) if right.any() else np.nan
    is_measured = (np.abs(right) > 2.0**-100) & (np.abs(right) < 2.0**100)
    is_scaled = np.isclose(got, factor * right, rtol=1e-6, atol=0)
    is_other = abs(factor - 1) > 1e-3 and is_measured.any()
    if is_other and is_scaled[is_measured].all() and not got[right == 0].any():
        return f"{_FACTOR_WORDS.get(float(factor), f'{factor:.4g} times')} the right value"
    if (np.abs(excess) == 1).all():
        return "values that are off by 1"
    return ""


def _moved_bits(got: Array, right: Array) -> str:
    if got.size < _ENOUGH_ITEMS:
        return ""
    ours, theirs = right.astype(np.uint8), got.astype(np.uint8)
    if np.array_equal(theirs, (ours << 4) | (ours >> 4)):
        return "bytes whose nibbles are swapped"
    if np.array_equal(np.unpackbits(theirs), np.unpackbits(ours, bitorder="little")):
        return "bytes whose bits are reversed"
    return ""


def moved(mismatches: Sequence[Mismatch]) -> str:
    """The right values, in other places."""
    wrong_count = sum(np.count_nonzero(own.wrong) for own in mismatches)
    if wrong_count < _ENOUGH_ITEMS:
        return ""
    for words, move in _moves(mismatches):
        # A value from outside the array can be anything, but most must come from inside.
        counts = takewhile(lambda count: count >= 0, (_moved_count(m, move) for m in mismatches))
        fitting = list(counts)
        if len(fitting) == len(mismatches) and 2 * sum(fitting) > wrong_count:
            return words
    if all(np.array_equal(_sorted_bits(own.got), _sorted_bits(own.right)) for own in mismatches):
        return "the right values in another order"
    return ""


def _moves(mismatches: Sequence[Mismatch]) -> Iterator[tuple[str, _Move]]:
    has_rows = any(own.wrong.ndim > 1 for own in mismatches)
    axes = {"column": -1, "row": 0} if has_rows else {}
    for noun, axis in (axes | {mismatches[0].item: None}).items():
        first = min(_first_wrong(own.wrong, axis) for own in mismatches)
        for words, source in _sources(noun, first):
            yield words, partial(_along, axis, source)
    yield "the right values in reverse order", lambda indices: indices[..., ::-1]
    if has_rows:
        yield "the right values transposed", lambda indices: indices.T.reshape(indices.shape)


def _first_wrong(wrong: Array, axis: int | None) -> int:
    return int(wrong.argmax() if axis is None else np.nonzero(wrong)[axis].min())


def _sources(noun: str, first: int) -> Iterator[tuple[str, _Move]]:
    """For each index of one axis, the index whose value it has."""
    for shift in _SHIFTS:
        places = "" if shift == 1 else f"{shift} places "
        yield f"the value of the {noun} {places}before", partial(np.add, -shift)
        yield f"the value of the {noun} {places}after", partial(np.add, shift)
    yield f"the right values with each pair of {noun}s swapped", partial(np.bitwise_xor, 1)
    for size in _TILES:
        order = "the right values with"
        yield f"{order} each {size} {noun}s reversed", partial(np.bitwise_xor, size - 1)
        swapped = partial(np.bitwise_xor, size // 2)
        yield f"{order} the halves of each {size} {noun}s swapped", swapped
    if first > 1:
        yield f"the first {first:,} {noun}s over again", lambda index: index % first
    for size in sorted([*_TILES, *(3 * size // 2 for size in _TILES)]):
        yield f"the first value of each {size} {noun}s", partial(_start_of_tile, size)


def _start_of_tile(size: int, index: Array) -> Array:
    return np.asarray(index - index % size)


def _along(axis: int | None, source: _Move, indices: Array) -> Array:
    """The move of one axis, or of the flat array. An index that leaves the array is -1."""
    line = indices.ravel() if axis is None else np.moveaxis(indices, axis, 0)
    sources = source(np.arange(len(line)))
    taken: Array = line.take(sources, 0, mode="clip")
    taken[(sources < 0) | (sources >= len(line))] = -1
    return taken.reshape(indices.shape) if axis is None else np.moveaxis(taken, 0, axis)


def _moved_count(own: Mismatch, move: _Move) -> int:
    """How many wrong items come from inside the array, or -1 if one of those does not fit."""
    sources = move(np.arange(own.wrong.size).reshape(own.wrong.shape))[own.wrong]
    is_inside = sources >= 0
    taken = own.right.ravel()[sources[is_inside]]
    return taken.size if own.got[own.wrong][is_inside].tobytes() == taken.tobytes() else -1


def _sorted_bits(items: Array) -> Array:
    return np.sort(items.view(f"u{items.itemsize}"), axis=None)
