"""Legitimate kernels of `quantized_matmul`, modelled in NumPy. They share no code with the area."""

from functools import partial
from types import SimpleNamespace

import ml_dtypes
import numpy as np

TYPES = {"float32": np.float32, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}


def through(dtype):
    return lambda x: x.astype(TYPES[dtype]).astype(np.float32)


def by_block(size, quantize):
    """A size of 0 is a row, and None is the whole tensor."""

    def quantized(x):
        rows, columns = x.shape
        if size is None:
            return quantize(x.reshape(1, 1, -1)).reshape(x.shape)
        width = size or columns
        blocks = np.pad(x, [(0, 0), (0, -columns % width)]).reshape(rows, -1, width)
        return quantize(blocks).reshape(rows, -1)[:, :columns].astype(np.float32)

    return quantized


def _amax(blocks):
    peaks = np.abs(blocks).max(axis=-1, keepdims=True)
    return np.where(peaks, peaks, 1)


def symmetric(size, scale_dtype="float32", largest=127):
    def quantize(blocks):
        scale = _amax(blocks) / np.float32(largest)
        return np.rint(blocks / scale) * through(scale_dtype)(scale)

    return by_block(size, quantize)


def minmax(size):
    def quantize(blocks):
        least = np.minimum(blocks.min(axis=-1, keepdims=True), 0)
        span = np.maximum(blocks.max(axis=-1, keepdims=True), 0) - least
        scale = np.where(span, span, 1) / np.float32(255)
        zero = np.rint(-least / scale)
        return (np.clip(np.rint(blocks / scale) + zero, 0, 255) - zero) * scale

    return by_block(size, quantize)


def centred(blocks):
    """From -amax to amax in 255 steps, as torchao's symmetric mapping has it."""
    scale = _amax(blocks) / np.float32(127.5)
    return np.clip(np.rint(blocks / scale), -127, 127) * scale


def mxint8(blocks):
    scale = np.exp2(np.floor(np.log2(_amax(blocks))) - 6)
    return np.clip(np.rint(blocks / scale), -127, 127) * scale


def fp8(blocks, is_mx=False):
    scale = _amax(blocks) / np.float32(448)
    scale = np.exp2(np.ceil(np.log2(scale))) if is_mx else scale
    return (blocks / scale).astype(ml_dtypes.float8_e4m3fn).astype(np.float32) * scale


def chopped(bits):
    mask = np.uint64(2**64 - 2 ** (53 - bits))
    return lambda x: (x.astype(np.float64).view(np.uint64) & mask).view(np.float64)


def in_tiles(width, accumulate=None, tile=None, backward=False):
    """Each tile of K is summed apart and may be rounded, and is then added to the accumulator."""

    def total(x, w):
        starts = range(0, x.shape[1], width)
        sums = np.zeros((len(x), len(w)), np.float32)
        for start in reversed(starts) if backward else starts:
            own = x[:, start : start + width] @ w[:, start : start + width].T
            own = tile(own) if tile else own
            sums = accumulate(sums + own.astype(np.float64)) if accumulate else sums + own
        return sums

    return total


def in_lanes(lanes, accumulate=np.float32):
    def total(x, w):
        sums = [accumulate(x[:, lane::lanes] @ w[:, lane::lanes].T) for lane in range(lanes)]
        while len(sums) > 1:
            sums = [accumulate(a + b) for a, b in zip(sums[::2], sums[1::2], strict=True)]
        return sums[0]

    return total


def split(parts, dtype):
    def total(x, w):
        return in_tiles(-(-x.shape[1] // parts), through(dtype), through(dtype))(x, w)

    return total


def with_rounded_products(x, w):
    return np.stack([through("float16")(row * w).sum(axis=1) for row in x])


def kernel(
    activations=np.copy,
    total=lambda x, w: x @ w.T,
    weights=np.copy,
    is_offset_apart=False,
    is_scaled_last=False,
    offsets=None,
):
    def quantized_matmul(
        dtype, reals, values, scales, zero_points, block_size, real_dtype="float32"
    ):
        if "int" not in dtype:
            raise NotImplementedError
        groups = np.arange(reals.shape[1]) // (block_size or reals.shape[1])
        scale, zero = scales[:, groups], zero_points[:, groups].astype(np.float32)
        x, codes = activations(reals), values.astype(np.float32)
        if is_offset_apart:
            sums = total(x, codes * scale) - total(x, zero * scale)
        elif offsets:  # what the middle code stands for, as torch has it
            sums = total(x, (codes - 8) * scale + offsets((8 - zero) * scale))
        elif is_scaled_last and not block_size:
            sums = through(real_dtype)(total(x, codes - zero)) * scales.T
        else:
            sums = total(x, weights((codes - zero) * scale))
        return through(real_dtype)(sums)

    return SimpleNamespace(quantized_matmul=quantized_matmul)


def by_rows(one_row, many_rows):
    def quantized_matmul(
        dtype, reals, values, scales, zero_points, block_size, real_dtype="float32"
    ):
        own = one_row if len(reals) == 1 else many_rows
        arguments = dtype, reals, values, scales, zero_points, block_size
        return own.quantized_matmul(*arguments, real_dtype)

    return SimpleNamespace(quantized_matmul=quantized_matmul)


FLOAT16, BFLOAT16 = through("float16"), through("bfloat16")
KERNELS = {
    "plain": kernel(),
    "tiles of 16": kernel(total=in_tiles(16)),
    "tiles, backward": kernel(total=in_tiles(64, backward=True)),
    "8 lanes": kernel(total=in_lanes(8)),
    "16 lanes": kernel(total=in_lanes(16)),
    "offset apart": kernel(is_offset_apart=True),
    "offset apart, in lanes": kernel(total=in_lanes(4), is_offset_apart=True),
    "offset in float16": kernel(offsets=FLOAT16),
    "scaled after rounding": kernel(is_scaled_last=True),
    "split in 4": kernel(total=split(4, "float32")),
    "split in 2, in float16": kernel(total=split(2, "float16")),
    "split in 8, in float16": kernel(total=split(8, "float16")),
    "float16 accumulator": kernel(total=in_tiles(16, FLOAT16)),
    "float16 lanes": kernel(total=in_lanes(8, FLOAT16)),
    "float16 tiles": kernel(total=in_tiles(32, tile=FLOAT16)),
    "float16 products": kernel(total=with_rounded_products),
    "14 bits, chopped": kernel(total=in_tiles(32, chopped(14))),
    "24 bits, chopped": kernel(total=in_tiles(16, chopped(24))),
    "in float16": kernel(FLOAT16, weights=FLOAT16),
    "in bfloat16": kernel(BFLOAT16, weights=BFLOAT16),
    "int8 by 16": kernel(symmetric(16)),
    "int8 by 32, float16 scale": kernel(symmetric(32, "float16")),
    "int8 by 32, offset apart": kernel(symmetric(32, "float16"), is_offset_apart=True),
    "int8 by 128, bfloat16 scale": kernel(symmetric(128, "bfloat16")),
    "int8 by 256": kernel(symmetric(256)),
    "int8 by row": kernel(symmetric(0)),
    "int8 by tensor": kernel(symmetric(None)),
    "int8 by row, split in float16": kernel(symmetric(0), split(4, "float16")),
    "int16 by row": kernel(symmetric(0, largest=32767)),
    "min-max by row": kernel(minmax(0)),
    "min-max by 32": kernel(minmax(32)),
    "min-max by tensor": kernel(minmax(None)),
    "127.5 steps": kernel(by_block(0, centred)),
    "mxint8": kernel(by_block(32, mxint8)),
    "fp8 by row": kernel(by_block(0, fp8)),
    "mxfp8": kernel(by_block(32, partial(fp8, is_mx=True))),
    "int8 for one row": by_rows(kernel(symmetric(32)), kernel()),
    "min-max for many rows": by_rows(kernel(), kernel(minmax(0))),
    "float16 sums for one row": by_rows(kernel(total=in_tiles(16, FLOAT16)), kernel()),
}
