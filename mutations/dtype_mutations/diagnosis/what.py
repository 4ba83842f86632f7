"""What the wrong items are, in the simplest words that are true of every one of them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dtype_conformance.judging.mismatch import Mismatch
from dtype_reference.dtypes import Array

# With fewer wrong items than this, a factor, a neighbour or an order fits by chance.
_ENOUGH_ITEMS = 8
_FACTOR_WORDS = {0.25: "a quarter of", 0.5: "half", 2.0: "twice", 4.0: "four times"}
_SHIFTS = 1, 2, 4, 8, 16, 32, 64, 128
# An order is known by the bits of an index that it flips.
_FLIPS = 1, 2, 3, 4, 7, 8, 15, 16, 31, 32

_Move = Callable[[Array], Array]


def what(mismatches: Sequence[Mismatch]) -> str:
    """A phrase that reads after "it gives", or "" if nothing simple can be said."""
    if not mismatches or not all(own.right.size for own in mismatches):
        return ""
    got = np.concatenate([own.numbers(own.got[own.wrong]) for own in mismatches])
    right = np.concatenate([own.numbers(own.right[own.wrong]) for own in mismatches])
    with np.errstate(all="ignore"):
        if mismatches[0].item == "padding byte":
            return "wrong padding bits"
        if words := _one_value(got, right):
            return words
        if mismatches[0].item == "byte":
            return _moved_bits(got, right) or _moved(mismatches)
        return _simple_change(got, right) or _moved(mismatches)


def direction(mismatches: Sequence[Mismatch]) -> str:
    """As `what`, but it says less: only to which side the values err."""
    if not mismatches or not all(own.right.size and own.item == "element" for own in mismatches):
        return ""
    got = np.concatenate([own.numbers(own.got[own.wrong]) for own in mismatches])
    right = np.concatenate([own.numbers(own.right[own.wrong]) for own in mismatches])
    for side, holds in (
        ("too low", got < right),
        ("too high", got > right),
        ("too near zero", np.abs(got) < np.abs(right)),
        ("too far from zero", np.abs(got) > np.abs(right)),
    ):
        if holds.all():
            return side
    return ""


def _one_value(got: Array, right: Array) -> str:
    if (got == 0).all():
        return "a zero of the wrong sign" if (right == 0).all() else "zero"
    if np.isnan(got).all():
        return "NaN"
    if np.isinf(got).all():
        return "infinity"
    if np.isnan(right).all():
        return "a number in place of NaN"
    if (got == got[0]).all() and np.unique(right).size > 2:
        return f"the constant {got[0]:.9g}"
    return ""


def _simple_change(got: Array, right: Array) -> str:
    if (got == -right).all():
        return "the wrong sign"
    if np.unique(right).size < min(_ENOUGH_ITEMS, got.size) // 2 or got.size < 2:
        return ""
    excess = got - right
    if np.isfinite(excess[0]) and excess[0] and (excess == excess[0]).all():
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


def _moved(mismatches: Sequence[Mismatch]) -> str:
    """The right values, in other places."""
    if sum(np.count_nonzero(own.wrong) for own in mismatches) < _ENOUGH_ITEMS:
        return ""
    # A lone item has nowhere to come from, and is wrong for another reason.
    if any(own.wrong.size < 2 for own in mismatches):
        return ""
    has_rows = all(own.wrong.ndim > 1 for own in mismatches)
    for words, move in _moves(mismatches[0].item, has_rows):
        if all(_is_moved(own, move) for own in mismatches):
            return words
    if all(np.array_equal(_sorted_bits(own.got), _sorted_bits(own.right)) for own in mismatches):
        return "the right values in another order"
    return ""


def _moves(item: str, has_rows: bool) -> Iterator[tuple[str, _Move]]:
    """Each takes the flat indices of a result, in its shape, to where their values come from."""
    for axis, noun in [(-1, "column"), (0, "row")] if has_rows else [(-1, item)]:
        for flip in _FLIPS:
            is_reversed = flip > 1 and (flip + 1).bit_count() == 1
            order = f"each {flip + 1} {noun}s reversed"
            if not is_reversed:
                order = f"the halves of each {2 * flip} {noun}s swapped"
            if flip == 1:
                order = f"each pair of {noun}s swapped"
            yield f"the right values with {order}", _along(axis, np.bitwise_xor, flip)
        for shift in _SHIFTS:
            places = "" if shift == 1 else f"{shift} places "
            yield f"the value of the {noun} {places}before", _along(axis, np.subtract, shift)
            yield f"the value of the {noun} {places}after", _along(axis, np.add, shift)
    yield "the right values in reverse order", lambda indices: indices[..., ::-1]
    if has_rows:
        yield "the right values transposed", lambda indices: indices.T.reshape(indices.shape)


def _along(axis: int, change: np.ufunc, amount: int) -> _Move:
    """An index that leaves the array is -1."""

    def move(indices: Array) -> Array:
        sources = change(np.arange(indices.shape[axis]), amount)
        moved: Array = np.moveaxis(indices.take(sources, axis, mode="clip"), axis, 0)
        moved[(sources < 0) | (sources >= indices.shape[axis])] = -1
        return np.moveaxis(moved, 0, axis)

    return move


def _is_moved(own: Mismatch, move: _Move) -> bool:
    """A value from outside the array can be anything, but most must come from inside."""
    sources = move(np.arange(own.wrong.size).reshape(own.wrong.shape))[own.wrong]
    is_inside = sources >= 0
    if own.wrong.size >= 4 * _ENOUGH_ITEMS and 2 * is_inside.sum() < sources.size:
        return False
    moved = own.right.ravel()[sources[is_inside]]
    return bool(is_inside.any() and own.got[own.wrong][is_inside].tobytes() == moved.tobytes())


def _sorted_bits(items: Array) -> Array:
    return np.sort(items.view(f"u{items.itemsize}"), axis=None)
