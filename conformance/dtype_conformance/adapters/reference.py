"""The reference, behind the same contract as any other implementation."""

import importlib
from typing import Any

from dtype_reference.dtypes import LATER
from dtype_spec.operations import AREA_OF

LIBRARY = "dtype_reference"
DTYPES = list(LATER)
TAKES_DEFINED_DTYPES = True


def __getattr__(name: str) -> Any:
    if name not in AREA_OF:
        raise AttributeError(name)
    return getattr(
        importlib.import_module(f"dtype_conformance.areas.{AREA_OF[name]}.reference"), name
    )
