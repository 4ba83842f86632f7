"""What the arguments of the failing calls have in common, and those of the passing ones lack."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtype_conformance.display.words import span
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS

# Fewer calls than this share a value or a range by chance, and fewer numbers a remainder.
_ENOUGH_CALLS = 4
_ENOUGH_NUMBERS = 8

_Tests = dict[str, Callable[[Any], bool]]


class Condition(NamedTuple):
    text: str
    sets_apart: bool  # it holds in no passing call


def conditions(wrong: Sequence[Call], right: Sequence[Call]) -> list[Condition]:
    """For each argument, the most telling things that hold in every wrong call, but not in all."""
    found = []
    for name, first in wrong[0].args.items():
        is_dtype = isinstance(first, str) and first in OPERATIONS[wrong[0].op].dtypes(wrong[0].args)
        if is_dtype or not all(name in call.args for call in wrong):
            continue
        values = [call.args[name] for call in wrong]
        others = [call.args[name] for call in right if name in call.args]
        for text, holds in _tests(f"`{name}`", values).items():
            if all(map(holds, values)) and not all(map(holds, others)):
                found.append(Condition(text, not any(map(holds, others))))
                if found[-1].sets_apart:
                    break
    return found


def _tests(name: str, values: list[Any]) -> _Tests:
    """Things that may be said of an argument's values, the most telling first."""
    first = values[0]
    tests: _Tests = {}
    is_sequence = isinstance(first, tuple | bytes | np.ndarray)
    if is_sequence:
        tests[f"{name} is empty"] = lambda value: len(value) == 0
    if isinstance(first, tuple):
        tests[f"{name} has a negative number"] = lambda value: min(value, default=0) < 0
        tests[f"{name} has a 0"] = lambda value: 0 in value
    if len(values) < _ENOUGH_CALLS:
        return tests
    if is_sequence:
        return tests | _number_tests(f"the length of {name}", values, len)
    if isinstance(first, int) and not isinstance(first, bool):
        return _number_tests(name, values, int)
    return {f"{name} is {first}": lambda value: bool(value == first)}


def _number_tests(name: str, values: list[Any], number: Callable[[Any], int]) -> _Tests:
    numbers = set(map(number, values))
    low, high = min(numbers), max(numbers)
    tests: _Tests = {}
    if len(numbers) >= _ENOUGH_NUMBERS:
        tests[f"{name} is a multiple of 8"] = lambda value: number(value) % 8 == 0
        tests[f"{name} is no multiple of 8"] = lambda value: number(value) % 8 != 0
    return tests | {f"{name} is {span([low, high])}": lambda value: low <= number(value) <= high}
