"""Narrow a wrong product down to one activation of 1, times the weight at fault.

Cutting the matrices comes first. A kernel that declines smaller ones gets zeros in place of what
would have been cut. Dense activations are kept in whole runs, which hold their extremes.
"""

import math
from collections.abc import Iterator

import numpy as np

from dtype_conformance.areas.matmul import operands
from dtype_conformance.areas.matmul.activations import RUN
from dtype_conformance.areas.tensors.shrinking import parts
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call, Values

_BY_ROW = "reals", "a", "a_scales"
_CODES = "values", "codes", "b", "data"
_BY_OUTPUT = *_CODES, "scales", "zero_points", "b_scales"
_BY_GROUP = "scales", "zero_points", "a_scales", "b_scales"


def smaller(call: Call) -> Iterator[Call]:
    args = call.args
    for changes in _cuts(args), _fewer_activations(args), _fewer_weights(args):
        yield from (Call(call.op, args | changed) for changed in changes)


def _matrix(args: Values, name: str) -> Array:
    if name == "data":
        return np.frombuffer(args[name], np.uint8).reshape(operands.shape_of(args)[1], -1)
    return np.asarray(args[name])


def _as_argument(name: str, matrix: Array) -> Values:
    return {name: matrix.tobytes() if name == "data" else np.ascontiguousarray(matrix)}


def _cuts(args: Values) -> Iterator[Values]:
    group, shape = operands.group_size(args), operands.shape_of(args)
    for axis, kept in parts(shape, (1, 1, math.lcm(group or 1, RUN))):
        changed: Values = {}
        for name in args.keys() & (_BY_ROW, _BY_OUTPUT, _BY_ROW + _BY_OUTPUT)[axis]:
            matrix, start, stop = _matrix(args, name), kept.start, kept.stop
            if axis == 2 and name == "data":
                start, stop = (edge * matrix.shape[1] // shape[2] for edge in (start, stop))
            elif axis == 2 and name in _BY_GROUP:
                start, stop = (start // group, -(-stop // group)) if group else (0, 1)
            changed |= _as_argument(
                name, matrix[:, start:stop] if axis == 2 else matrix[start:stop]
            )
        yield changed


def _halves(places: Array) -> list[Array]:
    return np.array_split(places, 2) if len(places) > 1 else []


def _fewer_activations(args: Values) -> Iterator[Values]:
    name = operands.activation_name(args)
    rows, columns = args[name].shape
    runs = np.arange(rows)[:, np.newaxis] * columns + np.arange(columns) // RUN
    is_used = args[name] != 0
    for half in (halves := _halves(np.unique(runs[is_used]))):
        is_kept = (half[0] <= runs) & (runs <= half[-1])
        yield {name: np.where(is_kept, args[name], 0).astype(args[name].dtype)}
    if not halves and np.count_nonzero(is_used) > 1:
        for place in np.flatnonzero(is_used):
            lone = np.zeros((rows, columns))
            lone.flat[place] = 1
            yield operands.with_activations(args, lone)


def _fewer_weights(args: Values) -> Iterator[Values]:
    """Codes of 0 are short to write."""
    name = next(name for name in _CODES if name in args)
    codes = _matrix(args, name)
    for half in _halves(np.flatnonzero(codes.any(axis=1))):
        yield _as_argument(name, codes * np.isin(np.arange(len(codes)), half)[:, np.newaxis])
    is_used = args[operands.activation_name(args)].any(axis=0)
    if name != "data" and codes[:, ~is_used].any():
        yield {name: codes * is_used}
