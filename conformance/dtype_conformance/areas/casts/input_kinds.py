"""The kinds that rules sort the inputs of a cast into."""

import numpy as np

from dtype_reference.casts.exact import Exact, leading_exponent, read
from dtype_reference.casts.rounding import HALF, divide, neighbour_below
from dtype_reference.casts.speed import CHUNK
from dtype_reference.dtypes import Array, DType, limits, lookup
from dtype_reference.formats.floats import Format
from dtype_spec.dtypes import GROUPS

# An input is of the first kind that fits it. docs/spec.md defines them.
KINDS = (
    "nan",
    "unsigned",
    "infinity",
    "overflow",
    "near-overflow",
    "underflow",
    "near-normal",
    "subnormal",
    "fp8-negative-zero",
    "exact",
    "tie",
    "inexact",
)


def classify(source: str, target: str, codes: Array) -> Array:
    """The index in `KINDS` of each input."""
    kinds = np.empty(codes.size, np.uint8)
    old, new = lookup(source), lookup(target)
    for start in range(0, codes.size, CHUNK):
        number = read(old, codes[start : start + CHUNK])
        fits = _float_kinds(number, new.format) if new.format else _integer_kinds(number, new)
        fits |= {"nan": number.nan, "infinity": number.infinite}
        if source in GROUPS["float8"] and target in ("float16", "bfloat16", "float32"):
            fits["fp8-negative-zero"] = number.negative & (number.significand == 0)
        chunk = kinds[start : start + CHUNK]
        chunk[:] = KINDS.index("inexact")
        for kind in sorted(fits, key=KINDS.index, reverse=True):
            chunk[fits[kind]] = KINDS.index(kind)
    return kinds


def _float_kinds(number: Exact, fmt: Format) -> dict[str, Array]:
    below, remainder = neighbour_below(number, fmt)
    nonzero, exact = number.significand != 0, remainder == 0
    smallest_normal = int(fmt.has_zero) << fmt.mantissa_bits
    tiny = nonzero & (below < smallest_normal)
    fits = {
        "overflow": below > fmt.largest,
        "near-overflow": (below == fmt.largest) & ~exact,
        "exact": exact,
        "tie": remainder == HALF,
    }
    if not fmt.signed:
        fits["unsigned"] = number.negative
    if not fmt.has_zero:
        unsigned = fits.get("unsigned", False) | ~nonzero
        subnormal = number.subnormal & exact
        return fits | {"unsigned": unsigned, "underflow": tiny, "subnormal": subnormal}
    near_normal = (below == smallest_normal - 1) & ~exact
    # Hardware that flushes differs on whether such a number is rounded first.
    fits["underflow" if fmt.flushes else "near-normal"] = near_normal
    return fits | {"subnormal": tiny | number.subnormal}


def _integer_kinds(number: Exact, target: DType) -> dict[str, Array]:
    if target.kind == "bool":
        return {"subnormal": number.subnormal, "exact": ~number.subnormal}
    low, high = limits(target)
    whole, remainder = divide(number, 0)
    limit = np.where(number.negative, np.uint64(-low), np.uint64(high))
    overflow = (whole + (remainder != 0) > limit) | (leading_exponent(number) >= 64)
    return {"overflow": overflow, "exact": remainder == 0, "tie": remainder == HALF}
