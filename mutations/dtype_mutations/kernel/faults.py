"""The kernel faults of an operation.

A kernel fault knows nothing of an operation but which of its arguments and results are arrays. It
is a wrapper round the right answer, so each one applies to every operation on an array, and a new
operation gets them all. A fault that no call can show is listed under `exempt/`, with the reason.
"""

import operator
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtype_conformance.area import Ask
from dtype_conformance.planning.shapes import is_aligned
from dtype_mutations.kernel import changes
from dtype_mutations.kernel.changes import Axis
from dtype_reference.dtypes import Array
from dtype_spec.arrays import REAL, ArrayType
from dtype_spec.calls import Answer, Call, Field, Operation, Values
from dtype_spec.files import read_toml
from dtype_spec.operations import OPERATIONS

EXEMPT = Path(__file__).parent / "exempt"
_TILES = 4, 8, 16, 32, 64, 128, 256
_PREFIXES = 256, 4096, 2**16, 2**20
_LANES = 4, 8, 16
_NOISE_PERIODS = 128, 4096, 2**16

_WIDER_INDEX = "Use a 64-bit index, and launch as many threads or tiles as the array needs."
_MEND_THE_TAIL = "Give what is left after the last whole tile the same arithmetic as the rest."
_OWN_NOISE = "Draw new random bits for each element of each call."


class KernelFault(NamedTuple):
    id: str  # kernel/FAMILY/OPERATION/...
    op: str
    title: str  # reads after "it"
    fix: str
    # From a function that answers rightly, one that has the fault and no memory of earlier calls.
    # Its answer is None where the call does not meet the fault.
    plant: Callable[[Ask], Callable[[Call], Answer | None]]

    @property
    def family(self) -> str:
        """With its size, as in "tail-lost-16"."""
        return self.id.split("/")[1]


class _Place(NamedTuple):
    """One axis of one array of an operation."""

    field: Field
    is_result: bool
    axis: Axis

    @property
    def id(self) -> str:
        return f"{'out-' if self.is_result else ''}{self.field.name}/{self.axis}"

    @property
    def noun(self) -> str:
        items = "elements" if isinstance(self.field.type, ArrayType) else "bytes"
        return f"{items if self.axis == 'flat' else self.axis} of `{self.field.name}`"


def kernel_faults() -> list[KernelFault]:
    """Those of every operation, exempt or not."""
    return [fault for operation in OPERATIONS.values() for fault in faults_of(operation)]


def exemptions() -> dict[str, str]:
    """By a pattern of ids, why no call can show those faults."""
    files = (read_toml(path, dict[str, str], 1, 1) for path in sorted(EXEMPT.glob("*.toml")))
    return {pattern: reason for file in files for pattern, reason in file.items()}


def is_exempt(fault: KernelFault, patterns: dict[str, str]) -> bool:
    return any(fnmatchcase(fault.id, pattern) for pattern in patterns)


def faults_of(operation: Operation) -> Iterator[KernelFault]:
    arguments = [field for field in operation.arguments if field.is_array]
    results = [field for field in operation.results if field.is_array]
    if not arguments:
        return
    for fields, is_result in (arguments, False), (results, True):
        for field in fields:
            is_shaped = isinstance(field.type, ArrayType) and field.type.shaped
            axes: tuple[Axis, ...] = ("rows", "columns", "flat") if is_shaped else ("flat",)
            for axis in axes:
                place = _Place(field, is_result, axis)
                yield from _index_faults(operation.name, place, is_first=field is fields[0])
                yield from _tail_faults(operation.name, place)
    yield _aligned_fault(operation.name, _Place((results or arguments)[0], bool(results), "flat"))
    yield from (_kept_argument(operation.name, field) for field in arguments)
    if any(field.type is REAL for field in operation.results):
        yield from (_prefix_fault(operation.name, arguments[0], count) for count in _PREFIXES)
    if operation.is_random:
        yield from _noise_faults(operation.name, arguments[0].name, results[0].name)


def _index_faults(op: str, place: _Place, is_first: bool) -> Iterator[KernelFault]:
    """The later arrays, such as scales, have an entry for many elements, and so stay shorter."""
    for bits in (8, 16, 20) if is_first else (8, 16):
        period, verb = 2**bits, "repeats" if place.is_result else "reads again"
        title = f"{verb} the first {period:,} {place.noun}, in place of those that follow"
        plant = partial(
            _changing, place, partial(operator.lt, period), partial(changes.wrapped, period)
        )
        yield KernelFault(f"kernel/index-{bits}/{op}/{place.id}", op, title, _WIDER_INDEX, plant)


def _tail_faults(op: str, place: _Place) -> Iterator[KernelFault]:
    kinds = {"tail-stale": (changes.with_tail_stale, "reads the tile before in place of")}
    if place.is_result:
        kinds = {
            "tail-lost": (changes.with_tail_lost, "leaves zeros in"),
            "tail-differs": (changes.with_tail_a_bit_off, "gets the last bit wrong in"),
        }
    for family, (change, verb) in kinds.items():
        for tile in _TILES:
            title = f"{verb} the {place.noun} that follow the last whole {tile}"
            plant = partial(_changing, place, partial(_has_a_tail, tile), partial(change, tile))
            yield KernelFault(
                f"kernel/{family}-{tile}/{op}/{place.id}", op, title, _MEND_THE_TAIL, plant
            )


def _has_a_tail(tile: int, length: int) -> bool:
    return length > tile and length % tile != 0


def _changing(
    place: _Place, is_met: Callable[[int], bool], change: Callable[[Array], Array], ask: Ask
) -> Callable[[Call], Answer | None]:
    """`is_met` tells from the length of the axis whether the fault shows."""

    def changed(values: Values) -> Values | None:
        value = values.get(place.field.name)
        if value is None or not is_met(changes.length_along(value, place.axis)):
            return None
        array = change(changes.along(value, place.axis))
        return values | {place.field.name: changes.put_back(array, value, place.axis)}

    def faulty(call: Call) -> Answer | None:
        if place.is_result:
            result = changed(ask(call).result)
            return Answer("result", result) if result else None
        args = changed(call.args)
        return ask(Call(call.op, args)) if args else None

    return faulty


def _aligned_fault(op: str, place: _Place) -> KernelFault:
    def plant(ask: Ask) -> Callable[[Call], Answer | None]:
        faulty = _changing(place, bool, changes.with_pairs_swapped, ask)
        return lambda call: faulty(call) if is_aligned(call) else None

    title = f"swaps each pair of {place.noun}, on the path for whole tiles"
    fix = "Compare the fast path with the plain one, on a multiple of 128 rows and columns."
    return KernelFault(f"kernel/aligned/{op}", op, title, fix, plant)


def _kept_argument(op: str, field: Field) -> KernelFault:
    def plant(ask: Ask) -> Callable[[Call], Answer | None]:
        kept: dict[object, object] = {}

        def faulty(call: Call) -> Answer | None:
            value = call.args[field.name]
            shapes = [len(v) if isinstance(v, bytes) else np.shape(v) for v in call.args.values()]
            key = *OPERATIONS[op].dtypes(call.args), *shapes
            if kept.setdefault(key, value) is value:
                return None
            return ask(Call(op, call.args | {field.name: kept[key]}))

        return faulty

    title = f"keeps `{field.name}` from the first call of each shape"
    fix = "Prepare or upload the argument in every call, or key the cache by its contents."
    return KernelFault(f"kernel/kept/{op}/{field.name}", op, title, fix, plant)


def _prefix_fault(op: str, field: Field, count: int) -> KernelFault:
    """Its arrays are right, but its scale is that of the first elements alone."""
    place = _Place(field, False, "flat")

    def plant(ask: Ask) -> Callable[[Call], Answer | None]:
        of_the_prefix = _changing(
            place, partial(operator.lt, count), partial(changes.wrapped, count), ask
        )

        def faulty(call: Call) -> Answer | None:
            answer = of_the_prefix(call)
            if answer is None or answer.status != "result":
                return answer
            arrays = [own.name for own in OPERATIONS[op].results if own.is_array]
            right = ask(call).result
            return Answer("result", answer.result | {name: right[name] for name in arrays})

        return faulty

    title = f"chooses its scale from the first {count:,} {place.noun} alone"
    fix = "Combine the partial results of every tile or launch of the reduction."
    return KernelFault(f"kernel/prefix-{count}/{op}", op, title, fix, plant)


def _noise_faults(op: str, argument: str, result: str) -> Iterator[KernelFault]:
    """Where two equal inputs share their noise, they get one answer."""

    def sharing(leader: Callable[[Array], Array], ask: Ask) -> Callable[[Call], Answer | None]:
        def faulty(call: Call) -> Answer | None:
            inputs, answers = call.args[argument], ask(call).result[result]
            leaders = leader(np.arange(inputs.size))
            shared = np.where(inputs[leaders] == inputs, answers[leaders], answers)
            return Answer("result", {result: shared})

        return faulty

    def seeded(ask: Ask) -> Callable[[Call], Answer | None]:
        answers: dict[bytes, Answer] = {}
        return lambda call: answers.setdefault(call.args[argument].tobytes(), ask(call))

    for lanes in _LANES:
        plant = partial(sharing, partial(_first_lane, lanes))
        title = f"shares its random bits among the {lanes} lanes of a vector"
        yield KernelFault(f"kernel/noise-lanes-{lanes}/{op}", op, title, _OWN_NOISE, plant)
    for period in _NOISE_PERIODS:
        plant = partial(sharing, partial(_first_row, period))
        title = f"uses the same random bits for each row of {period:,} elements"
        yield KernelFault(f"kernel/noise-rows-{period}/{op}", op, title, _OWN_NOISE, plant)
    title = "uses the same random bits in every call"
    yield KernelFault(f"kernel/noise-calls/{op}", op, title, _OWN_NOISE, seeded)


def _first_lane(lanes: int, places: Array) -> Array:
    return np.asarray(places - places % lanes)


def _first_row(columns: int, places: Array) -> Array:
    return np.asarray(places % columns)
