"""A wrong result beside the right one, item by item, whatever its operation."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dtype_conformance.expectation import Observation
from dtype_reference import decode, unpack
from dtype_reference.dtypes import Array, lookup
from dtype_spec.arrays import ArrayType
from dtype_spec.calls import Field, Values
from dtype_spec.operations import OPERATIONS

# The most rows and columns of a map of the wrong elements.
_MAP_SHAPE = 32, 64


def _as_floats(items: Array) -> Array:
    return items.astype(np.float64)


class Mismatch(NamedTuple):
    """Its arrays have the shape that the caller sees. A single number is an array of one."""

    name: str  # of the part of the result
    wrong: Array  # a flag for each item
    # These two are empty if the answer breaks a condition, as no one answer is the right one.
    right: Array
    got: Array
    item: str = "element"
    numbers: Callable[[Array], Array] = _as_floats  # what such items stand for


def mismatch(seen: Observation) -> Mismatch | None:
    """None unless items can be set side by side: the result may be missing, text, or too short."""
    expectation, answer, wrong_inputs = seen
    operation, args = OPERATIONS[seen.step.call.op], seen.step.call.args
    if breach := expectation.breach(answer):
        nothing = np.zeros(0)
        return None if breach.wrong is None else Mismatch("", breach.wrong, nothing, nothing)
    if answer.status != "result" or not expectation.result:
        return None
    flags = expectation.wrong_items(answer.result)
    # Scales come after the codes, and a wrong scale makes the codes under it wrong too.
    field = next((f for f in reversed(operation.results) if np.any(flags.get(f.name))), None)
    if field is None:
        return None
    right, got = expectation.result[field.name], answer.result[field.name]
    if isinstance(right, bytes):
        return _of_bytes(field, args, right, got) if len(right) == len(got) else None
    if isinstance(right, int | np.floating):
        return Mismatch(field.name, np.ones(1, bool), np.array([right]), np.array([got]))
    if not isinstance(field.type, ArrayType) or right.shape != got.shape:
        return None
    wrong = wrong_inputs if operation.elementwise else flags[field.name]
    is_flattened = "shape" in args and right.size == operation.element_count(args)
    shape = (args["shape"] or (1,)) if is_flattened else right.shape
    numbers = partial(field.type.numbers, dtype=field.dtype(args))
    wrong, right, got = (array.reshape(shape) for array in (wrong, right, got))
    return Mismatch(field.name, wrong, right, got, numbers=numbers)


def _of_bytes(field: Field, args: Values, right: bytes, got: bytes) -> Mismatch:
    """As the elements of a dense stream, if that is what they are and an element is wrong."""
    count = len(args["values"]) if "values" in args else args.get("count")
    try:
        ours, theirs = (
            unpack(field.dtype(args), data, count or 0, args.get("offset", 0))
            for data in (right, got)
        )
    except ValueError:
        ours = theirs = np.zeros(0)
    if (ours != theirs).any():
        dtype = field.dtype(args)
        # A call that is given codes to pack is told of in codes.
        has_floats = "values" not in args and lookup(dtype).kind == "float"
        numbers = partial(decode, dtype) if has_floats else _as_floats
        return Mismatch(field.name, ours != theirs, ours, theirs, numbers=numbers)
    item = "padding byte" if ours.size else "byte"
    ours, theirs = (np.frombuffer(data, np.uint8) for data in (right, got))
    return Mismatch(field.name, ours != theirs, ours, theirs, item)


def wrong_map(wrong: Array) -> list[str]:
    """A matrix of flags in few cells: "." if none of a cell is wrong, "#" if most, or else "+"."""
    counts = wrong.astype(np.int32)
    sizes = []
    for axis, most in enumerate(_MAP_SHAPE):
        cell = -(-wrong.shape[axis] // most)
        starts = np.arange(0, wrong.shape[axis], cell)
        counts = np.add.reduceat(counts, starts, axis)
        sizes.append(np.diff(starts, append=wrong.shape[axis]))
    shares = counts / np.outer(*sizes)
    marks = np.select([shares == 0, shares < 0.5], [".", "+"], "#")
    return ["".join(row) for row in marks]
