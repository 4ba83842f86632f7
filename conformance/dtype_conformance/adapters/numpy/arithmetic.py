"""NumPy's arithmetic in float16, and its logic."""

from typing import Any

from dtype_conformance.adapters import arrays, ufuncs
from dtype_reference.dtypes import Array


def elementwise(operator: str, dtype: str, operands: Array) -> Any:
    return ufuncs.by_ufunc(operator, arrays.numpy_type(dtype), operands)
