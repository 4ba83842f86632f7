"""Where the wrong items lie: a simple region that holds them all, and is itself mostly wrong."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dtype_conformance.display.words import listed
from dtype_conformance.judging.mismatch import Mismatch
from dtype_reference.dtypes import Array

# At least this share of a region is wrong. A wrong bit has even odds of being right by chance.
_LEAST_SHARE = 0.4
# Some range of values holds any faults. It is the cause only if hardly anything in it is right.
_LEAST_SHARE_OF_A_RANGE = 0.9
# Had the place played no part, so many items outside the region would have been wrong too.
_LEAST_MISSING = 12
_LEAST_LEFT_OUT = 0.1
_MOST_FROM_THE_END = 8
_SIZES = range(2, 257)
_PERIODS = 2, 3, 4, 8, 16, 32, 64, 128, 256

# From the indices of an axis and its length: which are in the region.
_Region = Callable[[Array, int], Array]


class _Line(NamedTuple):
    """One axis of one call."""

    length: int
    across: int  # how many items have each index
    places: Array  # the indices at which any item is wrong


def where(flags: Sequence[Array], item: str) -> str:
    """A phrase such as "in the rows from 256 on", or "". `flags` has an array for each call."""
    wrong_count = sum(map(np.count_nonzero, flags))
    best, best_share = "", _LEAST_SHARE
    for noun, lines in _axes(flags, item):
        everything = sum(line.length * line.across for line in lines)
        for words, region in _regions(noun, lines):
            if not all(region(line.places, line.length).all() for line in lines):
                continue
            inside = sum(_count(region, line) for line in lines)
            share = wrong_count / inside
            # The simpler regions come first, and a later one must fit clearly better.
            if share > best_share and share * (everything - inside) >= _LEAST_MISSING:
                best, best_share = words, share * 1.02
    return best


def which(mismatches: Sequence[Mismatch]) -> str:
    """As `where`, but the region is told by the right values."""
    if not all(own.right.size and own.item == "element" for own in mismatches):
        return ""
    right = np.concatenate([own.numbers(own.right.ravel()) for own in mismatches])
    wrong = np.concatenate([own.wrong.ravel() for own in mismatches])
    best, best_share = "", _LEAST_SHARE
    kinds = chain(_kinds_of_value(right, right[wrong]), _ranges(right, wrong))
    for words, inside in kinds:
        # A range that leaves out little but the infinities and NaN would mean "always".
        outside = np.count_nonzero(~inside & np.isfinite(right))
        if inside[wrong].all() and outside >= _LEAST_LEFT_OUT * right.size:
            share = wrong.sum() / inside.sum()
            if share > best_share and share * outside >= _LEAST_MISSING:
                best, best_share = f"where the right value is {words}", share * 1.1
    return best


def _kinds_of_value(right: Array, at_fault: Array) -> Iterator[tuple[str, Array]]:
    yield "NaN", np.isnan(right)
    yield "infinite", np.isinf(right)
    yield "negative", np.signbit(right)
    yield "positive", right > 0
    values = np.unique(at_fault)
    if values.size <= 2 and np.isfinite(values).all():
        yield " or ".join(f"{value:.9g}" for value in values), np.isin(right, values)


def _ranges(right: Array, wrong: Array) -> Iterator[tuple[str, Array]]:
    if not np.isfinite(right[wrong]).all():
        return
    ranges = {}
    size = np.abs(right)
    under, over = _neighbours(size, size[wrong])
    if np.isfinite(under):
        ranges[f"over {under:.9g} in magnitude" if under else "not 0"] = size > under
    if np.isfinite(over):
        ranges[f"under {over:.9g} in magnitude"] = size < over
    under, over = _neighbours(right, right[wrong])
    if np.isfinite(under) and np.isfinite(over):
        ranges[f"over {under:.9g} and under {over:.9g}"] = (right > under) & (right < over)
    for words, inside in ranges.items():
        if wrong[inside].mean() >= _LEAST_SHARE_OF_A_RANGE:
            yield words, inside


def _neighbours(values: Array, at_fault: Array) -> tuple[float, float]:
    """The nearest values that came right, as nothing is known of those that were not asked."""
    under = values[values < at_fault.min()].astype(float).max(initial=-np.inf)
    over = values[values > at_fault.max()].astype(float).min(initial=np.inf)
    return under, over


def _axes(flags: Sequence[Array], item: str) -> Iterator[tuple[str, list[_Line]]]:
    if any(own.ndim > 1 for own in flags):
        yield "column", [_line(own.reshape(-1, own.shape[-1]).T) for own in flags]
        yield "row", [_line(own.reshape(len(own), -1)) for own in flags]
    yield item, [_line(own.reshape(-1, 1)) for own in flags]


def _line(matrix: Array) -> _Line:
    length, across = matrix.shape
    return _Line(length, across, np.flatnonzero(matrix.any(axis=1)))


def _count(region: _Region, line: _Line) -> int:
    return int(region(np.arange(line.length), line.length).sum()) * line.across


def _regions(noun: str, lines: list[_Line]) -> Iterator[tuple[str, _Region]]:
    first = min(int(line.places[0]) for line in lines)
    last = max(int(line.places[-1]) for line in lines)
    from_the_end = max(line.length - int(line.places[0]) for line in lines)
    if first == last:
        yield f"in {noun} {first}", lambda index, _: index == first
    if from_the_end <= _MOST_FROM_THE_END:
        # A tail may be longer or shorter at another length.
        seen_at = max(line.length for line in lines if line.length - line.places[0] == from_the_end)
        nouns = noun if from_the_end == 1 else f"{from_the_end} of {seen_at:,} {noun}s"
        yield f"in the last {nouns}", lambda index, length: index >= length - from_the_end
    # "From 1 on" says nothing, but it must still keep a worse fit from being told.
    yield f"in the {noun}s from {first:,} on" if first > 1 else "", lambda index, _: index >= first
    # The region must be seen to end, in calls that are wrong up to there and go on. In calls of
    # one length, it may be only the hard inputs that end there.
    lengths = {line.length for line in lines if line.places[-1] == last}
    if len(lengths) > 1 and last + 1 <= (1 - _LEAST_LEFT_OUT) * max(lengths):
        yield f"in the first {last + 1:,} {noun}s", lambda index, _: index <= last
    for sizes in _tiles({line.length for line in lines}):
        yield f"in the {noun}s after the last whole {' or '.join(map(str, sizes))}", _tail(sizes[0])
    for period in _PERIODS:
        if any(line.length >= 2 * period for line in lines):
            remainders = np.unique(np.concatenate([line.places % period for line in lines]))
            if words := _of_each(noun, remainders.tolist(), period):
                yield words, _periodic(remainders, period)


def _tiles(lengths: set[int]) -> list[list[int]]:
    """Sizes that leave the same tails of these lengths go together, the usual ones alone if any."""
    if len(lengths) == 1:  # some size leaves any tail of a single length
        return []
    by_tails: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for size in sorted(_SIZES, key=_odd_part):
        by_tails[tuple(length % size for length in lengths)].append(size)
    return [[s for s in sizes if _odd_part(s) <= 3] or sizes for sizes in by_tails.values()]


def _odd_part(size: int) -> int:
    """A tile is most often a power of two, and then three times one."""
    return size // math.gcd(size, 2 ** size.bit_length())


def _tail(size: int) -> _Region:
    return lambda index, length: index >= length - length % size


def _periodic(remainders: Array, period: int) -> _Region:
    return lambda index, _: np.isin(index % period, remainders)


def _of_each(noun: str, remainders: list[int], period: int) -> str:
    first, last = remainders[0], remainders[-1]
    if period == 2:
        return f"in the {'odd' if first else 'even'} {noun}s"
    if len(remainders) == 1:
        return f"in {noun} {first} of each {period}"
    if len(remainders) == last - first + 1:
        return f"in {noun}s {first} to {last} of each {period}"
    if len(remainders) <= 4:
        return f"in {noun}s {listed(list(map(str, remainders)))} of each {period}"
    return ""  # so many scattered places would fit any inputs that repeat
