"""Named groups of the reference's dtypes. Their order is that of the checks."""

from collections.abc import Iterable

from dtype_reference.dtypes import LATER, lookup_any
from dtype_reference.formats.blocks import BLOCK_FORMATS
from dtype_reference.formats.ggml_structs import STRUCTS
from dtype_spec.defined import dtype_names, is_dtype
from dtype_spec.errors import unknown


def _widths(prefix: str) -> list[str]:
    return [f"{prefix}{bits}" for bits in range(1, 33)]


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
_GGML = [name for name in STRUCTS if name != "ggml_q8_1"]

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
    "mx": [name for name in BLOCK_FORMATS if name.startswith("mx")],
    "blocks": list(BLOCK_FORMATS),
    # Users' files hold this group, so it stays as it was in release 0.2.0.
    "ggml": [name for name in _GGML if name not in LATER],
    "ggml-all": _GGML,
}


def later_dtypes() -> frozenset[str]:
    """The dtypes that are checked only on request, but for any whose name the user has taken."""
    return frozenset(name for name, dtype in LATER.items() if lookup_any(name) is dtype)


def expand(entries: Iterable[str]) -> list[str]:
    """The dtypes that a list of names, groups and exclusions stands for, in order."""
    names: dict[str, None] = {}
    for entry in entries:
        term = entry.removeprefix("!")
        if not (term[1:] in GROUPS if term.startswith("@") else is_dtype(term)):
            known = [*dtype_names(), *(f"@{group}" for group in GROUPS)]
            raise ValueError(unknown("dtype or group", term, known))
        for name in GROUPS[term[1:]] if term.startswith("@") else [term]:
            names.pop(name, None)
            if not entry.startswith("!"):
                names[name] = None
    return list(names)
