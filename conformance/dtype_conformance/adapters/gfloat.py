"""gfloat. A cast decodes to float64, which is exact, and then rounds and encodes."""

from importlib.metadata import version
from typing import Any

import gfloat
import numpy as np
from gfloat import RoundMode, formats

from dtype_conformance.adapters.snippets.gfloat import BLOCK_FORMATS, FORMATS, MODES
from dtype_reference.dtypes import Array, code_type, lookup

LIBRARY = f"gfloat {version('gfloat')}"


def _format(dtype: str) -> Any:
    if dtype not in FORMATS:
        raise NotImplementedError(f"it has no {dtype}")
    return getattr(formats, FORMATS[dtype])


def element_bits(dtype: str) -> int:
    return int(_format(dtype).bits)


def finite_limits(dtype: str) -> tuple[int, int]:
    info = _format(dtype)
    return info.code_of_min, info.code_of_max


def cast(source: str, target: str, codes: Array, rounding: str, overflow: str) -> Array:
    if rounding not in MODES or overflow == "saturate-finite":
        raise NotImplementedError("it has no such mode")
    with np.errstate(all="ignore"):
        if source == "float64" and target != "float64":
            numbers = codes.view(np.float64)
        else:
            numbers = gfloat.decode_ndarray(_format(source), codes.astype(np.int64))
        if target == "float64":
            if overflow == "saturate":
                raise NotImplementedError("decoding does not saturate")
            return np.asarray(numbers)
        new = _format(target)
        rounded = gfloat.round_ndarray(
            new, numbers, RoundMode[MODES[rounding]], sat=overflow == "saturate"
        )
        return np.asarray(gfloat.encode_ndarray(new, rounded)).astype(code_type(lookup(target)))


def _block_format(dtype: str, matrix: Array) -> Any:
    if dtype not in BLOCK_FORMATS:
        raise NotImplementedError(f"it has no {dtype}")
    if matrix.ndim != 2 or not matrix.size:
        raise NotImplementedError("it takes one block at a time")
    return getattr(formats, BLOCK_FORMATS[dtype])


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Array:
    info = _block_format(dtype, codes)
    if tensor_scale != 1 or scales.shape != (len(codes), -(-codes.shape[1] // info.k)):
        raise NotImplementedError("it takes one scale for each block, and no other")
    reals = np.zeros(codes.shape)
    for row, block in np.ndindex(scales.shape):
        own = row, slice(block * info.k, (block + 1) * info.k)
        reals[own] = list(
            gfloat.decode_block(info, [int(scales[row, block]), *codes[own].tolist()])
        )
    with np.errstate(over="ignore"):
        return reals.astype(np.float32)


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    """As its `quantize_block` does, which leaves the division to the caller of `encode_block`."""
    info = _block_format(dtype, reals)
    codes = np.zeros(reals.shape, np.uint8)
    scales = np.zeros((len(reals), -(-reals.shape[1] // info.k)), np.uint8)
    for row, block in np.ndindex(scales.shape):
        own = row, slice(block * info.k, (block + 1) * info.k)
        numbers = reals[own].astype(np.float64)
        scale = float(gfloat.compute_scale_amax(info.etype.emax, numbers))
        scales[row, block], *codes[own] = gfloat.encode_block(
            info, scale, (numbers / scale).tolist()
        )
    return codes, scales, 1.0
