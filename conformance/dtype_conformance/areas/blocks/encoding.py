"""An encoder's answer, read back as numbers."""

import math
from typing import NamedTuple

import numpy as np

from dtype_conformance.areas.blocks.formats import FLOAT32_MARGIN, block_size, values_by_code
from dtype_reference import decode, nbytes
from dtype_reference.blocks.decoding import scales_shape, split_into_blocks
from dtype_reference.dtypes import Array, block_of, lookup_any, struct_of
from dtype_reference.formats.ggml_numbers import Numbers
from dtype_reference.formats.ggml_structs import Struct
from dtype_reference.ggml.decoding import product, split_bytes, unscaled
from dtype_spec.calls import Values


class Encoding(NamedTuple):
    """Each array is [rows, blocks, size] in float64, with zeros to fill a short block."""

    dtype: str
    reals: Array  # what was encoded
    values: Array  # what comes back, before it is rounded to float32
    scales: Array  # the product of all the scales over each element
    offsets: Array  # what is added to each
    columns: int  # of the matrix, without that filling
    tensor_scale: float = 1.0
    is_scale_given: bool = False
    real_dtype: str = "float32"

    def as_matrix(self, flags: Array) -> Array:
        """A flag for each number of the matrix, from flags for elements or for blocks."""
        rows, blocks, size = self.reals.shape
        filled = np.broadcast_to(flags, self.reals.shape).reshape(rows, blocks * size)
        return filled[:, : self.columns]

    def first(self, flags: Array) -> tuple[int, ...]:
        """The index of the flagged element of the largest magnitude, in the first such block."""
        row, block, _ = np.argwhere(flags)[0]
        own = np.broadcast_to(flags, self.reals.shape)[row, block]
        return row, block, int(np.where(own, np.abs(self.reals[row, block]), -1).argmax())

    def place(self, index: tuple[int, ...]) -> str:
        row, block, element = index
        return f"row {row}, column {block * block_size(self.dtype) + element}"

    def outcome(self, index: tuple[int, ...]) -> str:
        real, value, scale = (shown(own[index]) for own in (self.reals, self.values, self.scales))
        return f"at {self.place(index)}, {real} comes back as {value}, under a scale of {scale}"


def shown(number: float) -> str:
    return f"{number:.9g}"


def read_encoding(args: Values, result: Values) -> Encoding:
    """What an encoder's result stands for. Raises `ValueError` if it has the wrong shape."""
    with np.errstate(all="ignore"):
        if lookup_any(args["dtype"]).struct:
            return _of_bytes(args["dtype"], args["reals"], result["data"])
        encoding = _of_codes(args["dtype"], args["reals"], **result)
    given, own = args.get("tensor_scale", 0), encoding.tensor_scale
    if given and not math.isclose(own, given, rel_tol=FLOAT32_MARGIN):
        raise ValueError(f"`tensor_scale` is {shown(own)}, and not the given {shown(given)}")
    real_dtype = args.get("real_dtype", "float32")
    return encoding._replace(is_scale_given=bool(given), real_dtype=real_dtype)


def _of_codes(
    dtype: str, reals: Array, codes: Array, scales: Array, tensor_scale: float
) -> Encoding:
    block = block_of(dtype)
    shapes = {"codes": reals.shape, "scales": scales_shape(block, reals.shape)}
    for name, array in ("codes", codes), ("scales", scales):
        if array.shape != shapes[name]:
            raise ValueError(f"`{name}` has the shape {array.shape}, not {shapes[name]}")
    if tensor_scale != 1 and not block.has_tensor_scale:
        raise ValueError(f"`tensor_scale` is {shown(tensor_scale)}, but {dtype} has none: return 1")
    by_code = values_by_code(dtype)
    elements = split_into_blocks(block, by_code.take(codes, mode="wrap"))
    # Spare high bits do not count.
    all_ones = scales.dtype.type(2 ** lookup_any(block.scale).bits - 1)
    factors = decode(block.scale, scales & all_ones)[..., np.newaxis] * float(tensor_scale)
    factors = np.broadcast_to(factors, elements.shape)
    numbers = split_into_blocks(block, reals.astype(np.float64))
    offsets = np.zeros_like(numbers)
    return Encoding(
        dtype, numbers, elements * factors, factors, offsets, reals.shape[-1], float(tensor_scale)
    )


def _of_bytes(dtype: str, reals: Array, data: bytes) -> Encoding:
    struct = struct_of(dtype)
    if len(data) != nbytes(dtype, reals.size):
        raise ValueError(f"it has {len(data)} bytes, not {nbytes(dtype, reals.size)}")
    blocks = split_bytes(dtype, data, reals.size)
    scales = _for_each_element(struct, struct.scales, blocks)
    offsets = np.zeros_like(scales)
    if struct.added:
        offsets += _for_each_element(struct, struct.added, blocks)
    if struct.subtracted:
        offsets -= _for_each_element(struct, struct.subtracted, blocks)
    values = unscaled(struct, blocks) * scales + offsets
    shape = len(reals), reals.shape[-1] // struct.quants.length, struct.quants.length
    arrays = reals.astype(np.float64), values, scales, offsets
    numbers, values, scales, offsets = (array.reshape(shape) for array in arrays)
    return Encoding(dtype, numbers, values, scales, offsets, reals.shape[-1])


def _for_each_element(struct: Struct, factors: tuple[Numbers, ...], blocks: Array) -> Array:
    products = product(struct, factors, blocks).astype(np.float64)
    _, shares = products.shape
    return np.repeat(products, struct.quants.length // shares, axis=1)
