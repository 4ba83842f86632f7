"""gfloat. A cast decodes to float64, which is exact, and then rounds and encodes."""

from importlib.metadata import version
from typing import Any

import gfloat
import numpy as np
from gfloat import RoundMode, formats

from dtype_reference.dtypes import Array, code_type, lookup

LIBRARY = f"gfloat {version('gfloat')}"

_FORMATS = {
    "float32": formats.format_info_binary32,
    "float16": formats.format_info_binary16,
    "bfloat16": formats.format_info_bfloat16,
    "float8_e4m3fn": formats.format_info_ocp_e4m3,
    "float8_e5m2": formats.format_info_ocp_e5m2,
    "float8_e8m0fnu": formats.format_info_ocp_e8m0,
    "float6_e2m3fn": formats.format_info_ocp_e2m3,
    "float6_e3m2fn": formats.format_info_ocp_e3m2,
    "float4_e2m1fn": formats.format_info_ocp_e2m1,
}
_MODES = {
    "nearest-even": RoundMode.TiesToEven,
    "nearest-away": RoundMode.TiesToAway,
    "toward-zero": RoundMode.TowardZero,
    "up": RoundMode.TowardPositive,
    "down": RoundMode.TowardNegative,
}


def _format(dtype: str) -> Any:
    if dtype not in _FORMATS:
        raise NotImplementedError(f"it has no {dtype}")
    return _FORMATS[dtype]


def element_bits(dtype: str) -> int:
    return int(_format(dtype).bits)


def finite_limits(dtype: str) -> tuple[int, int]:
    info = _format(dtype)
    return info.code_of_min, info.code_of_max


def cast(source: str, target: str, codes: Array, rounding: str, overflow: str) -> Array:
    if rounding not in _MODES or overflow == "saturate-finite":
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
        rounded = gfloat.round_ndarray(new, numbers, _MODES[rounding], sat=overflow == "saturate")
        return np.asarray(gfloat.encode_ndarray(new, rounded)).astype(code_type(lookup(target)))
