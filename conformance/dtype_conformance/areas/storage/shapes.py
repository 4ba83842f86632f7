"""Streams and tensors in the shapes that kernels take.

Eight elements fill a whole number of bytes, whatever their width. So a long stream is gathered from
a pool of such blocks, and its values are the same gather of the pool's values. A flat call has the
lengths of `planning/shapes.py`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dtype_conformance.areas.storage.grids import (
    at_width,
    inverted,
    stream,
    values,
    with_bit_flipped,
)
from dtype_conformance.planning.grids import noise, step
from dtype_conformance.planning.shapes import TILE, lengths, matrices, order
from dtype_reference import element_bits, nbytes, pack
from dtype_reference.dtypes import Array, limits, lookup
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.model import GridPoint
from dtype_spec.operations import OPERATIONS

_BLOCK = 8
_POOL_BLOCKS = 127
# Within a byte, and past what 8, 16 and 20 bits hold.
_OFFSETS = {"aligned": (1, 4, 8, 67, 2**16 + 259), "layer": (2**20 + 67,)}
_WIDTHS = 1, 3, 4, 8, 12, 32
# These follow a range that is written, and show a write that runs on.
_SPARE_BYTES = 5
# One element past a tile may be a single bit, which a wrong tail has right half of the time.
_LONG_TAIL = TILE**2 + 1027


class Blocks:
    """`count` elements, as blocks of a pool in a seeded order. Any left over end the pool too."""

    def __init__(self, label: str, count: int) -> None:
        self.count = count
        self.pool_count = _BLOCK * _POOL_BLOCKS + count % _BLOCK
        self._order = order(label, _POOL_BLOCKS, count // _BLOCK)

    def pool_values(self, dtype: str) -> Array:
        """Noise, but for a block of the least value and one of the greatest."""
        numbers = values(dtype, self.pool_count)
        low, high = limits(lookup(dtype))
        numbers[:_BLOCK] = low
        numbers[_BLOCK : 2 * _BLOCK] = min(high, 2**63 - 1)
        return numbers

    def pool_stream(self, dtype: str) -> bytes:
        return pack(dtype, self.pool_values(dtype))

    def gather(self, pool: Array, items_in_a_block: int = _BLOCK) -> Array:
        blocks, rest = np.split(pool, [_POOL_BLOCKS * items_in_a_block])
        gathered = blocks.reshape(_POOL_BLOCKS, -1).take(self._order, axis=0).ravel()
        return np.concatenate([gathered, rest]) if rest.size else gathered

    def gather_stream(self, pool: bytes, bits: int) -> bytes:
        return self.gather(np.frombuffer(pool, np.uint8), bits).tobytes()

    def stream(self, dtype: str) -> bytes:
        return self.gather_stream(self.pool_stream(dtype), element_bits(dtype))


def blocks_of(point: GridPoint) -> Iterator[Blocks]:
    """Those of each flat call in the point's shape."""
    for place, count in enumerate(_counts(point.shape)):
        yield Blocks(f"{point.shape} {place}", count)


def in_shape(point: GridPoint) -> Iterator[Step]:
    key = point.grid.op, point.grid.family
    if key not in _IN_SHAPE:
        raise ValueError(f"the family `{point.grid.family}` has no `shapes`")
    return _IN_SHAPE[key](point)


def blank_calls(point: GridPoint) -> Iterator[Values]:
    """Other grids cost too little to be worth it."""
    if point.shape and point.grid.op in ("pack", "unpack"):
        for count in _BLOCK, TILE**2:
            if point.grid.op == "pack":
                yield {"values": np.zeros(count, np.int64)}
            else:
                yield {"data": bytes(nbytes(point.args["dtype"], count)), "count": count}


def _counts(shape: str) -> list[int]:
    return [*lengths(shape), _LONG_TAIL] if shape == "ragged" else lengths(shape)


def _gathered(point: GridPoint, blocks: Blocks, **small: Any) -> Step:
    """The step whose values and streams are gathered from these, and so its result too."""
    operation, args = OPERATIONS[point.grid.op], point.args | small
    fields = {field.name: field for field in operation.results}

    def enlarged(name: str, value: Any, dtype: str) -> Any:
        if isinstance(value, bytes):
            return blocks.gather_stream(value, element_bits(dtype))
        if isinstance(value, np.ndarray):
            return blocks.gather(value)
        return {"count": blocks.count, "shape": (blocks.count,)}.get(name, value)

    def gather(result: Values) -> Values:
        return {
            name: enlarged(name, part, fields[name].dtype(args)) for name, part in result.items()
        }

    large = {
        name: enlarged(name, value, operation.parameters[name].dtype(args))
        for name, value in small.items()
    }
    return step(point, **large)._replace(pool=Pool(small, large, gather))


def _pack(point: GridPoint) -> Iterator[Step]:
    for blocks in blocks_of(point):
        yield _gathered(point, blocks, values=blocks.pool_values(point.args["dtype"]))


def _unpack(point: GridPoint) -> Iterator[Step]:
    for blocks in blocks_of(point):
        data = blocks.pool_stream(point.args["dtype"])
        yield _gathered(point, blocks, data=data, count=blocks.pool_count)


def _pack_into(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for place, blocks in enumerate(blocks_of(point)):
        data = inverted(blocks.pool_stream(dtype)) + noise(f"spare {place}", _SPARE_BYTES)
        yield _gathered(point, blocks, data=data, values=blocks.pool_values(dtype))


def _at_offsets(point: GridPoint) -> Iterator[Step]:
    """No block starts at a byte here, so the answer is no gather."""
    dtype = point.args["dtype"]
    for blocks in blocks_of(point):
        for offset in _OFFSETS.get(point.shape, (67,)):
            data = stream(dtype, blocks.count, offset)
            if point.grid.op == "unpack":
                yield step(point, data=data, count=blocks.count, offset=offset)
            else:
                numbers = blocks.gather(blocks.pool_values(dtype))
                data += noise("spare", _SPARE_BYTES)
                yield step(point, data=data, values=numbers, offset=offset)


def _repack(point: GridPoint) -> Iterator[Step]:
    """Every shape widens to bytes, or narrows from them, and the aligned one tries more widths."""
    source = point.args["source"]
    usual_width = 4 if element_bits(source) == 8 else 8
    for blocks in blocks_of(point):
        data = blocks.pool_stream(source)
        for width in _WIDTHS if point.shape == "aligned" else [usual_width]:
            target = at_width(source, width)
            yield _gathered(point, blocks, target=target, data=data, count=blocks.pool_count)


def _fill(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for blocks in blocks_of(point):
        data, numbers = inverted(blocks.pool_stream(dtype)), blocks.pool_values(dtype)
        yield _gathered(point, blocks, shape=(blocks.pool_count,), data=data, values=numbers)


def _tensors(point: GridPoint) -> Iterator[Step]:
    shapes: list[tuple[int, ...]] = [*matrices(point.shape)]
    if point.shape == "ragged":
        shapes.append((_LONG_TAIL,))
    for place, shape in enumerate(shapes):
        blocks = Blocks(f"{point.shape} {place}", math.prod(shape))
        yield step(point, shape=shape, data=blocks.stream(point.args["dtype"]))


def _indices(point: GridPoint) -> Iterator[Step]:
    """A layer has as many bytes here as others have elements, since an address may wrap too."""
    for count in _counts(point.shape):
        count *= 8 if point.shape == "layer" else 1
        shape = (TILE, count // TILE) if point.args.get("transposed") else (count,)
        # The last element, and then one at each bit of a byte.
        indices = range(count - 1, 0, -(count // 64 * 8 + 1))
        for index in indices if point.shape == "aligned" else indices[:2]:
            if point.grid.op == "bool_get":
                # Any other element than the right one gives the wrong answer.
                alone = with_bit_flipped(bytes(nbytes("bool1", count)), index)
                for data in alone, inverted(alone):
                    yield step(point, shape=shape, data=data, index=index)
            else:
                data = Blocks(f"set {index}", count).stream("bool1")
                for value in False, True:
                    yield step(point, shape=shape, data=data, index=index, value=value)


def _one_bit_apart(point: GridPoint) -> Iterator[Step]:
    """Equal tensors, and ones that differ in the last bit or in one near the middle."""
    dtype = point.args["dtype"]
    bits = element_bits(dtype)
    for blocks in blocks_of(point):
        data, last_bit = blocks.stream(dtype), blocks.count * bits - 1
        for bit in None, last_bit, last_bit // 7 * 4:
            other = data if bit is None else with_bit_flipped(data, bit)
            large = {"shape": (blocks.count,), "data": data, "other": other}
            # The block that holds the bit decides.
            block = (bit or 0) // (_BLOCK * bits)
            own = slice(block * bits, (block + 1) * bits)
            count = min(_BLOCK, blocks.count - block * _BLOCK)
            small = {"shape": (count,), "data": data[own], "other": other[own]}
            yield step(point, **large)._replace(pool=Pool(small, large, dict))


_IN_SHAPE: dict[tuple[str, str], Callable[[GridPoint], Iterator[Step]]] = {
    ("pack", "lengths"): _pack,
    ("pack", "all-ones"): _pack,
    ("unpack", "lengths"): _unpack,
    ("unpack", "offsets"): _at_offsets,
    ("pack_into", "dirty"): _pack_into,
    ("pack_into", "dirty-offsets"): _at_offsets,
    ("repack", "widths"): _repack,
    ("bool_get", "indices"): _indices,
    ("bool_get", "matrix"): _indices,
    ("bool_set", "indices"): _indices,
    ("bool_fill", "lengths"): _fill,
    ("copy_tensor", "shapes"): _tensors,
    ("print_tensor", "shapes"): _tensors,
    ("tensors_equal", "one-bit-apart"): _one_bit_apart,
}
