"""gfloat. A cast decodes to float64, which is exact, and then rounds and encodes."""

import math
from importlib.metadata import version
from typing import Any

import gfloat
import numpy as np
from gfloat import RoundMode, formats

from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import BUILT_IN, Array, block_of, code_type, format_of, lookup

require_release("gfloat", version("gfloat"))

LIBRARY = f"gfloat {version('gfloat')}"
TAKES_DEFINED_DTYPES = True

# Each follows `format_info_` in the name of one of its formats.
_FORMATS = {
    "float32": "binary32",
    "float16": "binary16",
    "bfloat16": "bfloat16",
    "float8_e4m3fn": "ocp_e4m3",
    "float8_e5m2": "ocp_e5m2",
    "float8_e8m0fnu": "ocp_e8m0",
    "float6_e2m3fn": "ocp_e2m3",
    "float6_e3m2fn": "ocp_e3m2",
    "float4_e2m1fn": "ocp_e2m1",
}
_BLOCK_FORMATS = "mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "mxint8"
_MODES = {
    "nearest-even": RoundMode.TiesToEven,
    "nearest-away": RoundMode.TiesToAway,
    "toward-zero": RoundMode.TowardZero,
    "up": RoundMode.TowardPositive,
    "down": RoundMode.TowardNegative,
}
_VARIANTS = {
    "any": "Stochastic",
    "A": "StochasticFastest",
    "B": "StochasticFast",
    "C": "Stochastic",
}


def format_info(dtype: str) -> Any:
    if dtype in _FORMATS:
        return getattr(formats, f"format_info_{_FORMATS[dtype]}")
    if dtype in BUILT_IN:
        raise NotImplementedError(f"it has no {dtype}")
    fmt = format_of(lookup(dtype))
    # Its numbers are float64, and without a -0 it takes that code for NaN.
    is_in_range = fmt.min_exponent > -990 and fmt.max_exponent < 990
    if fmt.flushes or not is_in_range or (fmt.signed and not fmt.has_zero):
        raise NotImplementedError("it cannot express this format")
    top_code = 2 ** (fmt.exponent_bits + fmt.mantissa_bits) - 1
    return gfloat.FormatInfo(
        dtype,
        k=fmt.bits,
        precision=fmt.mantissa_bits + 1,
        bias=fmt.bias,
        is_signed=fmt.signed,
        domain=gfloat.Domain.Finite if fmt.infinity is None else gfloat.Domain.Extended,
        has_nz=fmt.signed and fmt.has_zero and not fmt.nan_is_minus_zero,
        num_high_nans=top_code - (fmt.infinity or fmt.largest),
        has_subnormals=fmt.has_zero,
        is_twos_complement=False,
    )


def element_bits(dtype: str) -> int:
    return int(format_info(dtype).bits)


def finite_limits(dtype: str) -> tuple[int, int]:
    info = format_info(dtype)
    return info.code_of_min, info.code_of_max


def cast(source: str, target: str, codes: Array, rounding: str, overflow: str) -> Any:
    if rounding not in _MODES or overflow == "saturate-finite":
        raise NotImplementedError("it has no such mode")
    with np.errstate(all="ignore"):
        if source == "float64" and target != "float64":
            numbers = codes.view(np.float64)
        else:
            numbers = gfloat.decode_ndarray(format_info(source), codes.astype(np.int64))
        if target == "float64":
            if overflow == "saturate":
                raise NotImplementedError("decoding does not saturate")
            return numbers
        new = format_info(target)
        # Its description of a format cannot say that overflow always clamps.
        saturates = overflow == "saturate" or format_of(lookup(target)).specials == "p3109-finite"
        rounded = gfloat.round_ndarray(new, numbers, _MODES[rounding], sat=saturates)
        return gfloat.encode_ndarray(new, rounded).astype(code_type(lookup(target)))


def stochastic_cast_from_bits(
    source: str, target: str, codes: Array, random: Array, random_bits: int, variant: str
) -> Any:
    new = format_info(target)
    mode = getattr(RoundMode, _VARIANTS[variant])
    with np.errstate(all="ignore"):
        numbers = gfloat.decode_ndarray(format_info(source), codes.astype(np.int64))
        rounded = gfloat.round_ndarray(new, numbers, mode, True, random, random_bits)
        return gfloat.encode_ndarray(new, rounded).astype(code_type(lookup(target)))


def _block_format(dtype: str, matrix: Array) -> Any:
    if dtype not in _BLOCK_FORMATS:
        raise NotImplementedError(f"it has no {dtype}")
    if matrix.ndim != 2 or not matrix.size:
        raise NotImplementedError("it takes one block at a time")
    return getattr(
        formats, "format_info_mxfp4_e2m1" if dtype == "mxfp4" else f"format_info_{dtype}"
    )


def block_decode(dtype: str, codes: Array, scales: Array, tensor_scale: float) -> Array:
    info = _block_format(dtype, codes)
    size = block_of(dtype).size
    if tensor_scale != 1 or scales.shape != (len(codes), math.ceil(codes.shape[1] / size)):
        raise NotImplementedError("it takes one scale for each block, and no other")
    reals = np.zeros(codes.shape)
    for row, block in np.ndindex(scales.shape):
        own = row, slice(block * size, (block + 1) * size)
        scale = int(scales[row, block])
        reals[own] = list(gfloat.decode_block(info, [scale, *codes[own].tolist()]))
    with np.errstate(over="ignore"):
        return reals.astype(np.float32)


def block_encode(dtype: str, reals: Array) -> tuple[Array, Array, float]:
    """As its `quantize_block` does, which leaves the division to the caller of `encode_block`."""
    info = _block_format(dtype, reals)
    size = block_of(dtype).size
    codes = np.zeros(reals.shape, np.uint8)
    scales = np.zeros((len(reals), math.ceil(reals.shape[1] / size)), np.uint8)
    for row, block in np.ndindex(scales.shape):
        own = row, slice(block * size, (block + 1) * size)
        numbers = reals[own].astype(np.float64)
        scale = float(gfloat.compute_scale_amax(info.etype.emax, numbers))
        scaled = (numbers / scale).tolist()
        scales[row, block], *codes[own] = gfloat.encode_block(info, scale, scaled)
    return codes, scales, 1.0
