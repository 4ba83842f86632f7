"""What the bytes of ggml's block types mean."""

from typing import Any

import numpy as np

from dtype_reference.blocks.pieces import pieces
from dtype_reference.blocks.steps import narrowed
from dtype_reference.dtypes import Array, struct_of
from dtype_reference.formats.ggml_numbers import Numbers
from dtype_reference.formats.ggml_structs import Struct
from dtype_reference.ggml.fields import read_codes, values_of
from dtype_reference.storage.sizes import nbytes

# Anything with the buffer protocol, for which Python 3.10 has no type.
Buffer = Any


def ggml_decode(dtype: str, data: Buffer, count: int, real_dtype: str = "float32") -> Array:
    """The `count` float32 numbers that whole blocks stand for, rounded to `real_dtype`.

    `data` is any buffer of bytes, such as `bytes`, a `memoryview` or a `uint8` array or memmap.
    """
    struct = struct_of(dtype)
    blocks = split_bytes(dtype, data, count)
    reals = np.empty((len(blocks), struct.quants.length), np.float32)
    with np.errstate(all="ignore"):
        for piece in pieces(*reals.shape):
            own = np.asfortranarray(blocks[piece])  # `fields.py` says why
            reals[piece] = _values(struct, own)
    return narrowed(real_dtype, reals.ravel())


def split_bytes(dtype: str, data: Buffer, count: int) -> Array:
    """The data as [blocks, bytes]."""
    try:
        array = np.asarray(memoryview(data))
    except TypeError:
        raise ValueError(f"expected bytes, got {type(data).__name__}") from None
    if array.itemsize != 1:
        raise ValueError(f"expected bytes, got items of {array.dtype}")
    if array.size != nbytes(dtype, count):
        raise ValueError(
            f"{count} elements of {dtype} take {nbytes(dtype, count)} bytes, not {array.size}"
        )
    size = struct_of(dtype).quants.length
    return array.view(np.uint8).reshape(count // size, nbytes(dtype, size))


def unscaled(struct: Struct, blocks: Array) -> Array:
    """Each element's quant, with its sign or its delta."""
    quants = _read_values(struct, struct.quants, blocks)
    if struct.signs:
        quants *= _read_values(struct, struct.signs, blocks)
    if struct.deltas:
        _apply(np.add, quants, _read_values(struct, struct.deltas, blocks))
    return quants


def product(struct: Struct, factors: tuple[Numbers, ...], blocks: Array) -> Array:
    """The product of some numbers of each block, with one for each of the last factor's."""
    first, *others = factors
    result = _read_values(struct, first, blocks)
    for numbers in others:
        result = _read_values(struct, numbers, blocks) * result
    return result


def _values(struct: Struct, blocks: Array) -> Array:
    """A product is exact unless it is the last step, so each value is rounded once."""
    values = unscaled(struct, blocks)
    _apply(np.multiply, values, product(struct, struct.scales, blocks))
    if struct.added:
        _apply(np.add, values, product(struct, struct.added, blocks))
    if struct.subtracted:
        _apply(np.subtract, values, product(struct, struct.subtracted, blocks))
    return values


def _read_values(struct: Struct, numbers: Numbers, blocks: Array) -> Array:
    return values_of(numbers, read_codes(struct, numbers, blocks))


def _apply(operation: np.ufunc, values: Array, operands: Array) -> None:
    """Change each value in place by the operand that covers its share of the block."""
    block_count, size = values.shape
    _, shares = operands.shape
    by_share = values.reshape(block_count, shares, size // shares)
    operation(by_share, operands[..., np.newaxis], out=by_share)
