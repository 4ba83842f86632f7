"""The grids that a user's dtype gets, from the templates in `defined_grids.toml`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import tomli

from dtype_reference.arithmetic.unrounded import MOST_BITS
from dtype_reference.dtypes import lookup_any

TEMPLATES = Path(__file__).with_suffix(".toml")
_OWN = "{own}"


def grids_of(dtype: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each grid's id and table."""
    for heading in _headings(dtype):
        for grid_id, table in _templates()[heading].items():
            args = {k: dtype if v == _OWN else v for k, v in table.get("args", {}).items()}
            yield grid_id.replace(_OWN, dtype), table | {"args": args}


def _headings(dtype: str) -> list[str]:
    fmt = lookup_any(dtype).format
    if fmt is None:
        return ["block"]
    applies = {
        "float": True,
        "narrow": fmt.bits <= MOST_BITS,
        "with-zero": fmt.has_zero,
        "with-nan": fmt.nan is not None,
        "without-nan": fmt.nan is None,
        "with-specials": fmt.specials != "none",
    }
    return [heading for heading, holds in applies.items() if holds]


@cache
def _templates() -> dict[str, Any]:
    return tomli.loads(TEMPLATES.read_text("utf-8"))
