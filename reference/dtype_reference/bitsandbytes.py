"""bitsandbytes' 4-bit tensors, as its checkpoints hold them.

The tensor is flattened and cut into blocks, which run on across the ends of rows. A number is its
code's level times its block's `absmax`. The first code of a byte is in the high nibble.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from dtype_reference.dtypes import Array, to_float32, whole_number
from dtype_reference.formats.blocks import BLOCK_FORMATS
from dtype_reference.quantization.per_axis import rounded_to
from dtype_reference.storage.sizes import natural

# This is not e2m1, and the codes are not in order of size. The top bit is the sign.
_FP4_IN_192NDS = 0, 1, 128, 192, 64, 96, 32, 48
LEVELS = {
    "nf4": BLOCK_FORMATS["nf4"].codebook,
    "fp4": tuple(sign * level / 192 for sign in (1, -1) for level in _FP4_IN_192NDS),
}
BLOCK_SIZES = 32, 64, 128, 256, 512, 1024, 2048, 4096
# With nested scales, so many blocks share one `nested_absmax`.
NESTED_BLOCK_SIZE = 256
_LEAST_FLOAT32 = np.finfo(np.float32).smallest_subnormal


def dequantize(
    quant_type: str,
    data: bytes,
    shape: tuple[int, ...],
    absmax: ArrayLike,
    block_size: int,
    real_dtype: str,
) -> Array:
    """The tensor, rounded to `real_dtype` and held in a float32."""
    count = math.prod(map(natural, shape))
    levels = levels_of(quant_type).take(unpacked(data, count))
    scales = spread(to_float32(absmax), _checked_size(block_size), count)
    reals = rounded_to(real_dtype, levels * scales)
    return reals.astype(np.float32).reshape(shape)


def nested_scales(
    absmax_codes: bytes, nested_table: ArrayLike, nested_absmax: ArrayLike, offset: float
) -> Array:
    """Each block's `absmax`, from its byte. The product and the sum are each rounded to float32."""
    table = to_float32(nested_table)
    if table.shape != (256,):
        raise ValueError(f"`nested_table` must have an entry for each byte, not {table.size}")
    entries = table.take(np.frombuffer(absmax_codes, np.uint8))
    factors = spread(to_float32(nested_absmax), NESTED_BLOCK_SIZE, entries.size)
    products = to_float32(entries * factors)
    return to_float32(products + to_float32(offset))


def quantize(quant_type: str, reals: ArrayLike, block_size: int) -> tuple[bytes, Array]:
    """The bytes and the `absmax`, which is each block's largest magnitude. A tie goes down."""
    numbers = to_float32(reals).ravel()
    if not np.isfinite(numbers).all():
        raise ValueError("the numbers must be finite")
    starts = np.arange(0, numbers.size, _checked_size(block_size))
    absmax = np.maximum.reduceat(np.abs(numbers), starts)
    scales = spread(absmax, block_size, numbers.size)
    quotients = numbers / np.maximum(scales, _LEAST_FLOAT32)  # a block of zeros stays zeros
    in_pairs = np.pad(quotients, (0, numbers.size % 2))
    codes = nearest_codes(quant_type, in_pairs).astype(np.uint8)
    data = codes[::2] << 4 | codes[1::2]
    return data.tobytes(), absmax.astype(np.float32)


def nearest_codes(quant_type: str, quotients: Array) -> Array:
    """Of fp4's two zeros, it gives the code 0."""
    levels, codes = np.unique(levels_of(quant_type), return_index=True)
    midpoints = (levels[:-1] + levels[1:]) / 2
    return codes.take(np.searchsorted(midpoints, quotients))


def levels_of(quant_type: str) -> Array:
    """What each code stands for under an `absmax` of 1: a float32, held in a float64."""
    if quant_type not in LEVELS:
        raise ValueError(f"`quant_type` must be {' or '.join(LEVELS)}, not {quant_type!r}")
    return to_float32(LEVELS[quant_type])


def unpacked(data: bytes, count: int) -> Array:
    if len(data) != (count + 1) // 2:
        raise ValueError(f"{count} codes take {(count + 1) // 2} bytes, not {len(data)}")
    pairs = np.frombuffer(data, np.uint8)
    return np.column_stack([pairs >> 4, pairs & 15]).ravel()[:count]


def spread(scales: Array, size: int, count: int) -> Array:
    """The scale of each of `count` items, which are in blocks of `size`."""
    blocks = (count + size - 1) // size
    if scales.shape != (blocks,):
        raise ValueError(f"{count} items in blocks of {size} need {blocks} scales")
    return scales.repeat(size)[:count]


def _checked_size(block_size: int) -> int:
    if whole_number(block_size) not in BLOCK_SIZES:
        raise ValueError(f"`block_size` must be a power of two from 32 to 4096, not {block_size}")
    return block_size
