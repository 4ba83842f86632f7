"""Sizes, streams and tensors of any shape and offset, and sequences of calls on one tensor."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.storage.grids import at_width, with_bit_flipped
from dtype_conformance.expectation import right_answer
from dtype_conformance.fuzz.arrays import counts, elements, shapes, streams
from dtype_conformance.planning.grids import step
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

# The operations of a sequence, which work on a tensor of this dtype.
SEQUENCE_OPS = ("bool_get", "bool_set", "bool_fill", "copy_tensor")
SEQUENCE_DTYPE = "bool1"

_offsets = st.integers(1, 200)


def _count(draw: DrawFn, point: GridPoint) -> Step:
    return step(point, count=draw(counts | st.integers(0, 2**20)))


def _huge_count(draw: DrawFn, point: GridPoint) -> Step:
    count = draw(st.integers(2**24, 2 ** draw(st.integers(25, 63)) - 1))
    return step(point, count=count)._replace(refusal="allowed")


def _shape(draw: DrawFn, point: GridPoint) -> Step:
    return step(point, shape=draw(shapes))


def _huge_shape(draw: DrawFn, point: GridPoint) -> Step:
    shape = draw(st.lists(st.integers(2**13, 2**31), min_size=2, max_size=3))
    return step(point, shape=tuple(shape))._replace(refusal="allowed")


def _pack(draw: DrawFn, point: GridPoint) -> Step:
    return step(point, values=draw(elements(point.args["dtype"], draw(counts))))


def _unpack(draw: DrawFn, point: GridPoint, offsets: st.SearchStrategy[int]) -> Step:
    count, offset = draw(counts), draw(offsets)
    data = draw(streams(point.args["dtype"], count, offset))
    return step(point, data=data, count=count, offset=offset)


def _pack_into(draw: DrawFn, point: GridPoint, offsets: st.SearchStrategy[int]) -> Step:
    dtype, count, offset = point.args["dtype"], draw(counts), draw(offsets)
    data = draw(streams(dtype, count, offset, spare=1))
    return step(point, data=data, values=draw(elements(dtype, count)), offset=offset)


def _repack(draw: DrawFn, point: GridPoint) -> Step:
    source, count = point.args["source"], draw(counts)
    target = at_width(source, draw(st.integers(1, 32)))
    return step(point, target=target, data=draw(streams(source, count)), count=count)


def _tensor(draw: DrawFn, point: GridPoint) -> Step:
    shape = draw(shapes if point.grid.op in ("bool_fill", "copy_tensor") else _filled_shapes)
    return _on_tensor(draw, point, shape, draw(streams(point.args["dtype"], math.prod(shape))))


_filled_shapes = shapes.filter(all)


def _on_tensor(draw: DrawFn, point: GridPoint, shape: tuple[int, ...], data: bytes) -> Step:
    op, count = point.grid.op, math.prod(shape)
    args: dict[str, object] = {}
    if op in ("bool_get", "bool_set"):
        args["index"] = draw(st.integers(0, count - 1))
    if op == "bool_set":
        args["value"] = draw(st.booleans())
    if op == "bool_fill":
        args["values"] = draw(elements(point.args["dtype"], count))
    if op == "tensors_equal":
        args["other"] = with_bit_flipped(data, draw(st.integers(0, 8 * len(data) - 1)))
    return step(point, shape=shape, data=data, **args)


def _is_in_sequences(point: GridPoint) -> bool:
    return point.grid.op in SEQUENCE_OPS and point.args["dtype"] == SEQUENCE_DTYPE


def _sequence(draw: DrawFn, points: Mapping[str, GridPoint]) -> Iterator[Step]:
    """Calls in which each gets the tensor as the one before should have left it."""
    shape = draw(_filled_shapes)
    data = draw(streams(SEQUENCE_DTYPE, math.prod(shape)))
    for op in draw(st.lists(st.sampled_from(list(points)), min_size=1, max_size=12)):
        made = _on_tensor(draw, points[op], shape, data)
        yield made
        data = right_answer(made.call).result.get("data", data)


_STRATEGIES: Strategies = {
    ("nbytes", "counts"): _count,
    ("nbytes", "huge"): _huge_count,
    ("tensor_nbytes", "shapes"): _shape,
    ("tensor_nbytes", "huge"): _huge_shape,
    ("new_tensor", "shapes"): _shape,
    ("pack", "lengths"): _pack,
    ("pack", "all-ones"): _pack,
    ("unpack", "lengths"): partial(_unpack, offsets=st.just(0)),
    ("unpack", "offsets"): partial(_unpack, offsets=_offsets),
    ("pack_into", "dirty"): partial(_pack_into, offsets=st.just(0)),
    ("pack_into", "dirty-offsets"): partial(_pack_into, offsets=_offsets),
    ("repack", "widths"): _repack,
    ("bool_get", "indices"): _tensor,
    ("bool_set", "indices"): _tensor,
    ("bool_fill", "lengths"): _tensor,
    ("copy_tensor", "shapes"): _tensor,
    ("tensors_equal", "one-bit-apart"): _tensor,
}
FUZZING = Fuzzing(_STRATEGIES, is_in_sequences=_is_in_sequences, sequence=_sequence)
