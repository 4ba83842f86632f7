"""What is particular to each subject. The engine reaches an area only through `part`.

An area is a folder with the name of its module in `dtype_spec.operations`. docs/architecture.md
lists the modules that it may have.
"""

import importlib
import importlib.util
from functools import cache
from typing import Any, Literal

Part = Literal[
    "reference",
    "grids",
    "conditions",
    "conventions",
    "harness",
    "fuzz",
    "drawings",
    "distance",
    "snippets",
    "shrinking",
    "differences",
]


@cache
def part(area: str, name: Part) -> Any:
    """That module of an area, or None. Each is imported only when it is needed."""
    module = f"{__name__}.{area}.{name}"
    return importlib.import_module(module) if importlib.util.find_spec(module) else None
