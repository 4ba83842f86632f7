"""Families of inputs for sizes, packing and tensors. Each goes from small to large."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.planning.grids import noise, noise_words, step
from dtype_reference import field_mask, nbytes, tensor_nbytes
from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.storage.sizes import whole_bytes
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

LENGTHS = (*range(131), 1027)
FEW_LENGTHS = (0, 1, 2, 3, 7, 8, 9, 17, 65)
LONG_LENGTHS = (2**16 + 3, 2**18 + 13)
OFFSETS = (*range(1, 10), 67)
SHAPES = ((), (0,), (1,), (3,), (9,), (3, 0), (3, 3), (1, 5, 1), (2, 3, 5), (3, 3, 3, 3), (33, 7))
# Past float32's integers, around where a count of bits wraps at 32 and 64 bits, and past float64's.
HUGE_COUNTS = (2**24 + 1, 2**29 + 1, 2**32 - 1, 2**32 + 1, 2**53 + 1, 2**61 + 1, 2**63 - 1)


def values(dtype: str, count: int) -> Array:
    """Noise that fits the dtype, with its extremes at a place that moves with the count."""
    element = lookup(dtype)
    low, high = limits(element)
    words = noise_words(f"{dtype} {count}", count)
    high = min(high, 2**63 - 1)
    numbers: Array = words >> (64 - element.bits) if low else words & high
    if count:
        numbers[count // 2] = low
        numbers[count // 3] = high
    return numbers


def stream(dtype: str, count: int, offset: int = 0) -> bytes:
    """Noise of exactly the size that holds these elements, with dirty bits around them."""
    bits = offset + count * lookup(dtype).bits
    data = bytearray(noise(f"{dtype} {count} {offset}", whole_bytes(bits)))
    if dtype == "bool":
        return bytes(byte & 1 for byte in data)
    if bits % 8:
        data[-1] |= field_mask(bits % 8, 8)
    return bytes(data)


def inverted(data: bytes) -> bytes:
    return np.invert(np.frombuffer(data, np.uint8)).tobytes()


def with_bit_flipped(data: bytes, bit: int) -> bytes:
    flipped = bytearray(data)
    flipped[bit // 8] ^= 1 << (bit % 8)
    return bytes(flipped)


def at_width(dtype: str, bits: int) -> str:
    """The integer dtype of the same kind with another width."""
    return f"{dtype.rstrip('0123456789')}{bits}"


def _once(point: GridPoint) -> Iterator[Step]:
    yield step(point)


def _counts(point: GridPoint) -> Iterator[Step]:
    return (step(point, count=count) for count in LENGTHS)


def _huge_counts(point: GridPoint) -> Iterator[Step]:
    return (step(point, count=count)._replace(refusal="allowed") for count in HUGE_COUNTS)


def _shapes(point: GridPoint) -> Iterator[Step]:
    return (step(point, shape=shape) for shape in SHAPES)


def _huge_shapes(point: GridPoint) -> Iterator[Step]:
    for shape in (65537, 65537), (4, 2**30 - 1, 2**30 + 1), (2**31 + 1, 2**31 + 1, 5):
        yield step(point, shape=shape)._replace(refusal="allowed")


def _lengths(point: GridPoint, lengths: tuple[int, ...] = LENGTHS) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for count in lengths:
        if point.grid.op == "pack":
            yield step(point, values=values(dtype, count))
        else:
            yield step(point, data=stream(dtype, count), count=count)


def _all_ones(point: GridPoint) -> Iterator[Step]:
    low, high = limits(lookup(point.args["dtype"]))
    for count in (*range(1, 10), 33, 65):
        yield step(point, values=np.full(count, -1 if low else high, np.int64))


def _unpack_offsets(point: GridPoint) -> Iterator[Step]:
    for count, offset in product((1, 3, 9, 65), OFFSETS):
        data = stream(point.args["dtype"], count, offset)
        yield step(point, data=data, count=count, offset=offset)


def _dirty(point: GridPoint, offsets: tuple[int, ...] = (0,)) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for count, offset in product((0, 1, 3, 17), offsets):
        # A spare byte after the range shows a write that runs on.
        data = stream(dtype, count, offset) + b"\xa5"
        for dirt in data, inverted(data):
            yield step(point, data=dirt, values=values(dtype, count), offset=offset)


def _widths(point: GridPoint) -> Iterator[Step]:
    source = point.args["source"]
    for count, width in product((0, 3, 9), range(1, 33)):
        yield step(point, target=at_width(source, width), data=stream(source, count), count=count)


def _fields(point: GridPoint) -> Iterator[Step]:
    for start, end in combinations(range(9), 2):
        if point.grid.op == "field_mask":
            yield step(point, start=start, end=end)
        else:
            yield from (step(point, byte=byte, start=start, end=end) for byte in (0xFF, 0xA6))


def _indices(point: GridPoint) -> Iterator[Step]:
    for count in FEW_LENGTHS:
        data = stream("bool1", count)
        for index, dirt in product(range(count), (data, inverted(data))):
            if point.grid.op == "bool_get":
                yield step(point, shape=(count,), data=dirt, index=index)
            else:
                yield step(point, shape=(count,), data=dirt, index=index, value=False)
                yield step(point, shape=(count,), data=dirt, index=index, value=True)


def _matrix(point: GridPoint) -> Iterator[Step]:
    for index in range(15):
        yield step(point, shape=(3, 5), data=with_bit_flipped(bytes(2), index), index=index)


def _fills(point: GridPoint) -> Iterator[Step]:
    for count in LENGTHS:
        yield step(
            point, shape=(count,), data=stream("bool1", count), values=values("bool1", count)
        )


def _tensors(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for shape in SHAPES:
        yield step(point, shape=shape, data=noise(str(shape), tensor_nbytes(dtype, shape)))


def _one_bit_apart(point: GridPoint) -> Iterator[Step]:
    dtype = point.args["dtype"]
    for count in 1, 3, 9:
        size = nbytes(dtype, count)
        data = noise(dtype, size)
        for bit in range(8 * size):
            yield step(point, shape=(count,), data=data, other=with_bit_flipped(data, bit))


FAMILIES: Families = {
    ("element_bits", "once"): _once,
    ("element_bytes", "once"): _once,
    ("nbytes", "counts"): _counts,
    ("nbytes", "huge"): _huge_counts,
    ("tensor_nbytes", "shapes"): _shapes,
    ("tensor_nbytes", "huge"): _huge_shapes,
    ("new_tensor", "shapes"): _shapes,
    ("pack", "lengths"): _lengths,
    ("pack", "long"): partial(_lengths, lengths=LONG_LENGTHS),
    ("pack", "all-ones"): _all_ones,
    ("unpack", "lengths"): _lengths,
    ("unpack", "long"): partial(_lengths, lengths=LONG_LENGTHS),
    ("unpack", "offsets"): _unpack_offsets,
    ("pack_into", "dirty"): _dirty,
    ("pack_into", "dirty-offsets"): partial(_dirty, offsets=OFFSETS),
    ("repack", "widths"): _widths,
    ("field_mask", "fields"): _fields,
    ("field_value", "fields"): _fields,
    ("bool_get", "indices"): _indices,
    ("bool_get", "matrix"): _matrix,
    ("bool_set", "indices"): _indices,
    ("bool_fill", "lengths"): _fills,
    ("copy_tensor", "shapes"): _tensors,
    ("print_tensor", "shapes"): _tensors,
    ("tensors_equal", "one-bit-apart"): _one_bit_apart,
}
