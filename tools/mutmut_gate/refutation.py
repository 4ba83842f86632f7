"""Fuzzed calls, on which a mutant that is listed as equivalent must answer as the reference does.

The comparison is stricter than the judge's. It calls the public functions themselves, with arrays,
lists and arrays of objects, and holds a result to its very type, shape and bits.
"""

import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import dtype_reference
from dtype_conformance.area import area_of
from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import grid_check
from dtype_reference.dtypes import Array, code_type, lookup
from dtype_spec.calls import Call, Step
from dtype_spec.dtypes import GROUPS
from dtype_spec.model import GridPoint, Spec
from dtype_spec.operations import OPERATIONS

_DRAWS_OF_A_FAMILY = 24
_LONGEST_LIST = 2000
_Form = Callable[[Any], Any]
_FORMS: tuple[_Form, ...] = np.copy, np.ndarray.tolist, lambda array: array.astype(object)


def fuzzed_calls(spec: Spec) -> list[Call]:
    """They are seeded, so they are the same in every run."""
    random = np.random.default_rng(0)
    return [*_as_fuzz_draws(spec), *_casts(random), *_descriptors(random)]


def behaviour(call: Call) -> list[object]:
    operation = OPERATIONS[call.op]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        answer = right_answer(call)
        seen = [answer.status, *map(_as_data, answer.result.values())]
        if function := getattr(dtype_reference, call.op, None):
            arguments = [call.args[field.name] for field in operation.arguments]
            is_short = all(np.size(argument) <= _LONGEST_LIST for argument in arguments)
            seen += [_outcome(function, arguments, form) for form in _FORMS if is_short]
    return seen


def _outcome(function: Callable[..., Any], arguments: list[Any], form: _Form) -> object:
    try:
        return _as_data(function(*(form(a) if isinstance(a, np.ndarray) else a for a in arguments)))
    except Exception as error:
        return type(error)


def _as_data(result: object) -> object:
    if isinstance(result, np.ndarray | np.generic):
        return result.dtype, result.shape, result.tobytes()
    return list(map(_as_data, result)) if isinstance(result, tuple) else (type(result), result)


def _as_fuzz_draws(spec: Spec) -> Iterator[Call]:
    families: dict[tuple[str, str], list[str]] = {}
    for point_id, point in spec.grid_points.items():
        strategies = area_of(point.grid.op).fuzzing().strategies
        is_repeatable = not OPERATIONS[point.grid.op].is_random
        if (point.grid.op, point.grid.family) in strategies and is_repeatable and not point.shape:
            families.setdefault((point.grid.op, point.grid.family), []).append(point_id)
    for point_ids in families.values():
        for point_id in point_ids[:: len(point_ids) // _DRAWS_OF_A_FAMILY + 1]:
            point = spec.grid_points[point_id]
            profile = spec.profiles[spec.rules[point.grid.rule].profiles[0]]
            is_fuzzed = area_of(point.grid.op).fuzzing().topic(point) is not None
            if is_fuzzed and grid_check(spec, profile, point_id):
                yield from (Call(op, profile.usual_options(op, a) | a) for op, a in _drawn(point))


def _drawn(point: GridPoint) -> list[Call]:
    strategy = area_of(point.grid.op).fuzzing().strategies[point.grid.op, point.grid.family]
    calls = []

    @settings(
        max_examples=3,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.composite(lambda draw: strategy(draw, point))())  # a partial has no name
    def collect(step: Step) -> None:
        calls.append(step.call)

    collect()
    return calls[1:]  # the first is always the simplest


def _casts(random: np.random.Generator) -> Iterator[Call]:
    """Every pair of dtypes under some options, and a few calls that are long enough for a table."""
    pairs = [(old, new, 200) for old in GROUPS["castable"] for new in GROUPS["castable"]]
    pairs += [("float32", "bfloat16", 2**20), ("float16", "float8_e5m2", 2**20)]
    for source, target, count in pairs:
        dtype = lookup(source)
        codes: Array = random.integers(2**dtype.bits, size=count, dtype=np.uint64)
        # Long runs of zeros make ties and exact values.
        zeros = random.integers(dtype.bits, size=count).astype(np.uint64)
        codes = np.asarray(codes >> zeros << zeros, code_type(dtype))
        options = {
            option.name: str(random.choice([c for c in option.choices if c != "chop"]))
            for option in OPERATIONS["cast"].conventions
        }
        yield Call("cast", {"source": source, "target": target, "codes": codes} | options)


def _descriptors(random: np.random.Generator) -> Iterator[Call]:
    for dtype, padded in itertools.product(GROUPS["castable"], [False, True]):
        shape, lanes = tuple(random.integers(9, size=2).tolist()), int(random.integers(1, 9))
        args = {"dtype": dtype, "shape": shape, "lanes": lanes, "padded": padded}
        yield Call("dlpack_nbytes", args)
