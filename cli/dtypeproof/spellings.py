"""The ways that people write a dtype: bf16, FP16, torch.half, f8E4M3FN, FLOAT8E5M2."""

import re
from collections.abc import Sequence

from dtype_conformance.planning.patterns import Patterns, listed, matches
from dtype_reference.dtypes import BUILT_IN, lookup_any
from dtype_reference.formats.ggml_structs import STRUCTS
from dtype_spec.defined import defined_tables, dtype_names
from dtype_spec.errors import NoVerdictError, unknown
from dtype_spec.model import Spec

_WORDS = {"half": "float16", "single": "float32", "double": "float64", "boolean": "bool"}
_PREFIXES = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint", "ui": "uint"}
_FIELDS = {name.partition("_")[2]: name for name in BUILT_IN if re.match(r"float\d_", name)}
_NAMES = (
    {name.replace("_", ""): name for name in BUILT_IN}
    | _WORDS
    | _FIELDS
    | {name.removeprefix("ggml").replace("_", ""): name for name in STRUCTS if "fp4" not in name}
    # The OCP's names for these have no suffix.
    | {
        prefix + fields[:4]: name
        for fields, name in _FIELDS.items()
        for prefix in ("", name[:6])
        if fields[:4] in ("e2m1", "e2m3", "e3m2", "e8m0")
    }
)
_E4M3 = "float8_e4m3fn (the OCP's E4M3) or float8_e4m3 (with infinities)"
# Libraries disagree on what these mean, and a wrong guess would check the wrong dtype.
AMBIGUOUS = {"e4m3": _E4M3, "fp8e4m3": _E4M3, "float": "float32 or float64"}


def bare(text: str) -> str:
    """The spelling without its module, separators and capitals."""
    return re.sub(r"^[a-z_.]+\.|[-_]", "", text.strip().lower())


def spelled(text: str) -> str | None:
    """The dtype that the text names, if it names exactly one."""
    # A user's own name comes before any spelling of ours.
    for name in defined_tables():
        if name.lower() == text.strip().lower():
            return name
    if bare(text) in AMBIGUOUS:
        return None
    full = re.sub(r"^[a-z]+(?=\d)", lambda start: _PREFIXES.get(start[0], start[0]), bare(text))
    return _NAMES.get(full)


def dtype_name(text: str) -> str:
    """The dtype that a user means, in any common spelling."""
    if name := spelled(text):
        return name
    if bare(text) in AMBIGUOUS:
        raise NoVerdictError(f"{text!r} is ambiguous: say {AMBIGUOUS[bare(text)]}")
    raise NoVerdictError(
        unknown("dtype", text, dtype_names()) + " `dtypeproof list dtypes` shows all."
    )


def scalar_name(text: str) -> str:
    """A dtype in which each code is a number on its own."""
    dtype = lookup_any(dtype_name(text))
    if dtype.kind == "block":
        advice = f" Its elements are {dtype.block.element}." if dtype.block else ""
        raise NoVerdictError(f"{dtype.name} is a block format, so a code needs its scale.{advice}")
    return dtype.name


def respelled(patterns: Patterns, spec: Spec, other_ids: Sequence[str] = ()) -> list[str]:
    """Each `-k` pattern with its dtypes spelled as in ids, unless it matches one as it is."""
    return [
        text
        if matches(text, *spec.ids(), *other_ids)
        else re.sub(r"\w+", lambda word: spelled(word[0]) or word[0], text)
        for text in listed(patterns)
    ]
