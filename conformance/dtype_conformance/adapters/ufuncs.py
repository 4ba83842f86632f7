"""Arithmetic by a library whose dtypes are NumPy dtypes, and so are reached through its ufuncs."""

from typing import Any

import numpy as np

from dtype_reference.dtypes import Array


def by_ufunc(operator: str, item: Any, operands: Array) -> Any:
    if operator == "fma":
        raise NotImplementedError("it has no fma")
    with np.errstate(all="ignore"):
        return getattr(np, operator)(*operands.view(item))
