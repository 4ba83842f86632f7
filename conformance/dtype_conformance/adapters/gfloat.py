"""gfloat. A cast decodes to float64, which is exact, and then rounds and encodes."""

from importlib.metadata import version
from typing import Any

import gfloat
import numpy as np
from gfloat import RoundMode, formats

from dtype_conformance.adapters.snippets.gfloat import (
    BLOCK_FORMATS,
    FORMATS,
    MODES,
    VARIANTS,
    parameters,
)
from dtype_reference.dtypes import BUILT_IN, Array, code_type, format_of, lookup

LIBRARY = f"gfloat {version('gfloat')}"
TAKES_DEFINED_DTYPES = True


def _format(dtype: str) -> Any:
    if dtype in FORMATS:
        return getattr(formats, FORMATS[dtype])
    if dtype in BUILT_IN or not hasattr(gfloat, "Domain"):
        raise NotImplementedError(f"it has no {dtype}")
    fmt = format_of(lookup(dtype))
    # Its numbers are float64, and without a -0 it takes that code for NaN.
    is_in_range = fmt.min_exponent > -990 and fmt.max_exponent < 990
    if fmt.flushes or not is_in_range or (fmt.signed and not fmt.has_zero):
        raise NotImplementedError("it cannot express this format")
    keys = parameters(fmt)
    return gfloat.FormatInfo(dtype, **keys | {"domain": gfloat.Domain[keys["domain"]]})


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


def stochastic_cast_from_bits(
    source: str, target: str, codes: Array, random: Array, random_bits: int, variant: str
) -> Array:
    new, mode = _format(target), RoundMode[VARIANTS[variant]]
    with np.errstate(all="ignore"):
        numbers = gfloat.decode_ndarray(_format(source), codes.astype(np.int64))
        rounded = gfloat.round_ndarray(new, numbers, mode, True, random, random_bits)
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
