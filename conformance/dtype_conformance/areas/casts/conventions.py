"""The casts that tell one rounding, overflow or treatment of subnormals from another."""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Conventions
from dtype_conformance.areas.casts.grids import inputs_of_kinds
from dtype_conformance.planning.grids import sample
from dtype_reference.dtypes import Array
from dtype_spec.calls import Call
from dtype_spec.defined import cache_by_dtype

_WORDS = {
    "nearest-even": "to nearest, ties to even",
    "nearest-away": "to nearest, ties away from zero",
    "toward-zero": "toward zero",
    "up": "up",
    "down": "down",
    "chop": "keeps the top bits",
    "nonsaturate": "does not saturate",
    "saturate": "saturates",
    "saturate-finite": "saturates, but not infinity",
    "keep": "kept",
    "flush": "flushed",
    "flush-inputs": "flushed in inputs",
    "flush-results": "flushed in results",
}

# The inputs that tell an option's choices apart.
_PROBED_KINDS = {
    "rounding": ("tie", "inexact"),
    "overflow": ("overflow", "near-overflow", "infinity"),
    "subnormals": ("subnormal", "exact"),
}
# The sources that show a format's overflow best.
_OVERFLOW_SOURCES = ("float32", "float64", "bfloat16", "float16")


def _probes(op: str, option: str, dtypes: tuple[str, ...]) -> Iterator[Call]:
    own_source, target = dtypes
    for source in (*_OVERFLOW_SOURCES, own_source) if option == "overflow" else (own_source,):
        if (codes := _telling_codes(option, source, target)).size:
            yield Call(op, {"source": source, "target": target, "codes": codes})


@cache_by_dtype
def _telling_codes(option: str, source: str, target: str) -> Array:
    by_kind = (inputs_of_kinds(source, target, (kind,)) for kind in _PROBED_KINDS[option])
    return np.concatenate([sample(codes, 256) for codes in by_kind])


def _subject(option: str, dtypes: tuple[str, ...]) -> str:
    """A format has one overflow convention, whatever the source."""
    source, target = dtypes
    return target if option == "overflow" else f"{source} to {target}"


CONVENTIONS = Conventions(_probes, _subject, _WORDS)
