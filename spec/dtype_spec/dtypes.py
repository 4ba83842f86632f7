"""The dtype names that a spec may use, their widths, and named groups of them."""

import re
from collections.abc import Iterable


def _widths(prefix: str, widest: int = 32) -> list[str]:
    return [f"{prefix}{bits}" for bits in range(1, widest + 1)]


_WIDE_FLOATS = ["float32", "float64", "float16", "bfloat16"]
_FLOAT8 = [
    f"float8_{name}"
    for name in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e4m3b11fnuz", "e4m3", "e3m4")
]
_FINITE_FLOATS = ["float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
_FLOATS = [*_WIDE_FLOATS, *_FLOAT8, *_FINITE_FLOATS, "float8_e8m0fnu"]
_INTEGERS = [f"{sign}int{bits}" for bits in (32, 8, 16, 64, 4, 2) for sign in ("", "u")]
_QUANTIZED = [*_widths("sym"), *_widths("asym")]
_PACKED_INTEGERS = [*_widths("uint"), *_widths("int"), "int64", *_QUANTIZED, "sym_int32"]

# In a list of dtypes, "@floats" stands for the group and "!float64" takes a name out again.
GROUPS = {
    "wide-floats": _WIDE_FLOATS,
    "float8": _FLOAT8,
    "finite-floats": _FINITE_FLOATS,
    "floats": _FLOATS,
    "integers": _INTEGERS,
    "castable": [*_FLOATS, *_INTEGERS, "bool"],
    "uintN": _widths("uint"),
    "intN": _widths("int"),
    "symN": _widths("sym"),
    "asymN": _widths("asym"),
    "stored": ["bool1", "bool", *_PACKED_INTEGERS, "uint64", *_FLOATS],
}

NAMES = {*GROUPS["stored"], *_widths("int", 64), *_widths("uint", 64)}

# The first number in a name is its width.
WIDTHS = {name: int(re.findall(r"\d+", name)[0]) for name in NAMES - {"bool"}} | {"bool": 8}


def expand(entries: Iterable[str]) -> list[str]:
    """The dtypes that a list of names, groups and exclusions stands for, in order."""
    names: list[str] = []
    for entry in entries:
        term = entry.removeprefix("!")
        if term not in NAMES and not (term.startswith("@") and term[1:] in GROUPS):
            raise ValueError(f"unknown dtype or group {term!r}")
        members = GROUPS[term[1:]] if term.startswith("@") else [term]
        names = [name for name in names if name not in members]
        if not entry.startswith("!"):
            names += members
    return names
