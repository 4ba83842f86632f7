"""When a call fails: the simplest condition on its arguments that sets the failing calls apart.

A condition holds in every failing call, and most calls in which it holds do fail. Where a failing
call can be moved to the other side of it, that call is made, and must pass. Otherwise there must
be enough calls on each side, and a range is not told: some range sets almost any calls apart.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from dtype_conformance.targets.pieces import length, part
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS
from dtype_spec.tensor_files import File

_ENOUGH_CALLS = 4
_LEAST_FAILING_SHARE = 0.75
_MOST_QUESTIONS = 4
# The ranks of "is 5" and "is no multiple of 8", and the least rank of a range.
_ONE_VALUE, _NO_MULTIPLE, _RANGE = 3, 5, 6
_MULTIPLES = 2, 4, 8, 16, 32, 64, 128, 256

# Whether the implementation gets a call right. None if the call is not valid, or is declined.
Passes = Callable[[Call], bool | None]
_Test = Callable[[Any], bool]
# The name of an argument, and what of it is measured: "value", "length", "rows" and so on.
_Feature = tuple[str, str]
_Features = dict[_Feature, Any]


def when(wrong: Sequence[Call], right: Sequence[Call], passes: Passes, place: int) -> str:
    """A phrase that reads after "only when", or "". `place` is a wrong input of the first call."""
    # Most functions are right on an empty array, which says nothing of where they are wrong.
    passing = [_features(call) for call in right if not OPERATIONS[call.op].is_empty(call.args)]
    failing = list(map(_features, wrong))
    questions = 0
    unconfirmed: dict[tuple[_Feature, str], int] = {}  # with the calls in which each holds
    for rank, feature, words, holds in _conditions(failing, passing):
        values = [own[feature] for own in passing if feature in own]
        outside = [value for value in values if not holds(value)]
        inside_count = len(wrong) + sum(map(holds, values))
        if not outside or len(wrong) < _LEAST_FAILING_SHARE * inside_count:
            continue
        if len(wrong) == 1 and not _stands_out(wrong[0], feature, holds, passes):
            continue
        verdict = None
        if questions < _MOST_QUESTIONS and (
            moved := _other_side(wrong[0], place, feature, outside)
        ):
            verdict = passes(moved)
            questions += verdict is not None
        if verdict:
            return f"{_subject(feature)} {words}"
        has_enough_calls = min(len(wrong), len(outside)) >= min(rank + 1, _ENOUGH_CALLS)
        # Inputs of one kind often come in one shape, which is then no more than their mark.
        is_one_size = feature[1] != "value" and rank == _ONE_VALUE
        # The calls of a product differ in all their sizes at once, so some multiple always fits.
        is_by_chance = rank == _NO_MULTIPLE and any(_matrix_count(call) > 1 for call in wrong)
        is_told = rank < _RANGE and not is_one_size and not is_by_chance
        if verdict is None and has_enough_calls and is_told:
            unconfirmed[feature, words] = inside_count
    # Where a matrix's length is no multiple of a size, nor is its width. So the width says less.
    safest = [
        ((name, measure), words)
        for (name, measure), words in unconfirmed
        if measure != "length" or ((name, "columns"), words) not in unconfirmed
    ]
    if not safest:
        return ""
    feature, words = min(safest, key=lambda condition: unconfirmed[condition])
    return f"{_subject(feature)} {words}"


def _matrix_count(call: Call) -> int:
    """How many matrices it has with heights of their own, as a product's two operands do."""
    arrays = [value for value in call.args.values() if isinstance(value, np.ndarray)]
    return len({len(array) for array in arrays if array.ndim > 1})


def _features(call: Call) -> _Features:
    dtypes = OPERATIONS[call.op].with_dtypes(OPERATIONS[call.op].dtypes(call.args))
    features: _Features = {}
    for name, value in call.args.items():
        if name in dtypes or isinstance(value, File | dict):
            continue
        shape = (
            value if name == "shape" else np.shape(value) if isinstance(value, np.ndarray) else ()
        )
        if len(shape) > 1:
            features |= {(name, "rows"): shape[0], (name, "columns"): shape[-1]}
        if shape:
            features[name, "rank"] = len(shape)
        if isinstance(value, bytes | np.ndarray):
            features[name, "length"] = value.size if isinstance(value, np.ndarray) else len(value)
        else:
            features[name, "value"] = value
    return features


def _subject(feature: _Feature) -> str:
    name, measure = feature
    if measure == "value":
        return f"`{name}`"
    return f"the {'number of ' if measure in ('rows', 'columns') else ''}{measure} of `{name}`"


def _conditions(
    failing: list[_Features], passing: list[_Features]
) -> list[tuple[int, _Feature, str, _Test]]:
    """Those that hold in every failing call, each with its rank, the simplest first."""
    found = []
    for feature in failing[0]:
        if all(feature in own for own in failing):
            values = {own[feature] for own in failing}
            others = {own[feature] for own in passing if feature in own}
            for rank, words, holds in _tests(values, others, is_size=feature[1] != "value"):
                if all(map(holds, values)):
                    found.append((rank, feature, words, holds))
    return sorted(found, key=lambda condition: condition[0])


def _tests(values: set[Any], others: set[Any], is_size: bool) -> Iterator[tuple[int, str, _Test]]:
    """Each has a rank. What has a low one is so peculiar that few calls are enough to show it."""
    first = next(iter(values))
    if isinstance(first, tuple):
        yield 0, "is empty", lambda value: value == ()
        yield 0, "has a negative number", lambda value: min(value or (), default=0) < 0
        yield 0, "has a 0", lambda value: 0 in (value or ())
    elif not isinstance(first, int) or isinstance(first, bool):
        yield _ONE_VALUE, f"is {str(first).lower()}", lambda value: bool(value == first)
    else:
        rank = 2 * first if is_size and first < 2 else _ONE_VALUE
        yield rank, f"is {first}", lambda value: value == first
        yield 4, "is negative", lambda value: value < 0
        if not is_size:
            yield 4, "is not 0", lambda value: value != 0
        for size in _MULTIPLES if len(values) >= _ENOUGH_CALLS else ():
            words = "is odd" if size == 2 else f"is no multiple of {size}"
            yield _NO_MULTIPLE, words, _multiple(size, False)
        # Most inputs come in whole tiles, so this sets calls apart as easily as a range does.
        for size in _MULTIPLES[::-1] if len(values) >= _ENOUGH_CALLS else ():
            words = "is even" if size == 2 else f"is a multiple of {size}"
            yield _RANGE, words, _multiple(size, True)
        # Nothing is known of what lies between a failing call and the nearest one that passes.
        low, high = min(values), max(values)
        under = max((other for other in others if other < low), default=None)
        over = min((other for other in others if other > high), default=None)
        if under is not None and under < _ENOUGH_CALLS:
            under = None  # very short arrays, and very small shifts, are often right by chance
        if under is not None:
            yield _RANGE, f"is over {under:,}", lambda value: value > under
        if over is not None:
            yield _RANGE, f"is under {over:,}", lambda value: value < over
        if under is not None and over is not None:
            words = f"is over {under:,} and under {over:,}"
            yield _RANGE + 1, words, lambda value: under < value < over


def _multiple(size: int, is_multiple: bool) -> _Test:
    return lambda value: (value % size == 0) == is_multiple


def _stands_out(lone: Call, feature: _Feature, holds: _Test, passes: Passes) -> bool:
    """One failing call blames a number only if the numbers next to it are seen to pass.

    It blames no choice and no float, which have no neighbours: its inputs may be hard only there.
    """
    name, measure = feature
    value = lone.args[name]
    if measure != "value" or type(value) is not int:
        return measure != "value" or not isinstance(value, str | float | np.floating)
    neighbours = [number for number in (value - 1, value + 1) if not holds(number)]
    verdicts = [passes(Call(lone.op, lone.args | {name: number})) for number in neighbours]
    return bool(verdicts) and all(verdicts)


def _other_side(call: Call, place: int, feature: _Feature, outside: list[Any]) -> Call | None:
    """The call with only this changed, to a value that passing calls have."""
    name, measure = feature
    if measure == "value":
        return Call(call.op, call.args | {name: outside[-1]})
    if measure == "length" and name in OPERATIONS[call.op].elementwise and length(call):
        # The wrong input stays in, or the call would pass for want of it.
        return part(call, (place + np.arange(max(outside))) % length(call))
    return None
