"""What the bytes of ggml's block types mean."""

import numpy as np

from dtype_reference.dtypes import Array, struct_of
from dtype_reference.formats.ggml_structs import Numbers, Struct
from dtype_reference.ggml.fields import read_codes, values_of
from dtype_reference.storage.sizes import nbytes


def ggml_decode(dtype: str, data: bytes, count: int) -> Array:
    """The `count` float32 numbers that whole blocks stand for."""
    struct = struct_of(dtype)
    blocks = split_bytes(dtype, data, count)
    # All of this is exact in float64, so each value is rounded once.
    with np.errstate(all="ignore"):
        values = product(struct, (struct.quants, *struct.scales), blocks)
        if struct.added:
            values += product(struct, struct.added, blocks)
        if struct.subtracted:
            values -= product(struct, struct.subtracted, blocks)
        return values.astype(np.float32).ravel()


def split_bytes(dtype: str, data: bytes, count: int) -> Array:
    """The data as [blocks, bytes]."""
    if not isinstance(data, bytes | bytearray):
        raise ValueError(f"expected bytes, got {type(data).__name__}")
    if len(data) != nbytes(dtype, count):
        raise ValueError(
            f"{count} elements of {dtype} take {nbytes(dtype, count)} bytes, not {len(data)}"
        )
    size = struct_of(dtype).quants.length
    return np.frombuffer(data, np.uint8).reshape(count // size, nbytes(dtype, size))


def product(struct: Struct, factors: tuple[Numbers, ...], blocks: Array) -> Array:
    """For each element of each block, the product of those of these numbers that cover it."""
    size = struct.quants.length
    result = np.ones((len(blocks), size))
    for numbers in factors:
        values = values_of(numbers, read_codes(struct, numbers, blocks))
        result *= np.repeat(values, size // numbers.length, axis=1)
    return result
