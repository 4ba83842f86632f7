"""gfloat. A cast decodes to float64, which is exact, and then rounds and encodes."""

from importlib.metadata import version
from typing import Any

import gfloat
import numpy as np
from gfloat import RoundMode, formats

from dtype_conformance.adapters.snippets.gfloat import FORMATS, MODES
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
