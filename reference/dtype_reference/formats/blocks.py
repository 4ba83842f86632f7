"""The formats in which a block of small elements shares one scale."""

from typing import NamedTuple


class BlockFormat(NamedTuple):
    element: str  # the dtype of its codes
    size: int  # the elements in a block
    scale: str  # the dtype of its scales
    codebook: tuple[float, ...] = ()  # what each code stands for, if not the element's own value
    has_tensor_scale: bool = False


# Two's complement, with six bits after the point.
_INT8_OVER_64 = tuple(number / 64 for number in (*range(128), *range(-128, 0)))
# Quantiles of a normal distribution, as float32 (bitsandbytes, get_4bit_type).
_NORMAL_FLOAT = (
    -1.0,
    -0.6961928009986877,
    -0.5250730514526367,
    -0.39491748809814453,
    -0.28444138169288635,
    -0.18477343022823334,
    -0.09105003625154495,
    0.0,
    0.07958029955625534,
    0.16093020141124725,
    0.24611230194568634,
    0.33791524171829224,
    0.44070982933044434,
    0.5626170039176941,
    0.7229568362236023,
    1.0,
)

E8M0, E4M3 = "float8_e8m0fnu", "float8_e4m3fn"

BLOCK_FORMATS = {
    "mxfp8_e4m3": BlockFormat(element=E4M3, size=32, scale=E8M0),
    "mxfp8_e5m2": BlockFormat(element="float8_e5m2", size=32, scale=E8M0),
    "mxfp6_e2m3": BlockFormat(element="float6_e2m3fn", size=32, scale=E8M0),
    "mxfp6_e3m2": BlockFormat(element="float6_e3m2fn", size=32, scale=E8M0),
    "mxfp4": BlockFormat(element="float4_e2m1fn", size=32, scale=E8M0),
    "mxint8": BlockFormat(element="int8", size=32, scale=E8M0, codebook=_INT8_OVER_64),
    "nvfp4": BlockFormat(element="float4_e2m1fn", size=16, scale=E4M3, has_tensor_scale=True),
    "nf4": BlockFormat(element="uint4", size=64, scale="float32", codebook=_NORMAL_FLOAT),
}
