"""ml_dtypes: its own types with their arithmetic, and the casts between those and NumPy's.

The size and the bytes of an array are NumPy's work, so they are not asked here.
"""

from typing import Any

import ml_dtypes
import numpy as np

from dtype_conformance.adapters import arrays, ufuncs
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import BUILT_IN, Array, lookup_any

require_release("ml_dtypes", ml_dtypes.__version__)

LIBRARY = f"ml_dtypes {ml_dtypes.__version__}"


def own_type(dtype: str) -> Any:
    if dtype not in BUILT_IN or not hasattr(ml_dtypes, dtype):
        raise NotImplementedError(f"it has no {dtype}")
    return getattr(ml_dtypes, dtype)


def _any_type(dtype: str) -> Any:
    return arrays.numpy_type(dtype) if dtype in arrays.NUMPY_TYPES else own_type(dtype)


def element_bytes(dtype: str) -> int:
    return int(np.dtype(own_type(dtype)).itemsize)


def element_bits(dtype: str) -> int:
    info = ml_dtypes.finfo if lookup_any(dtype).kind == "float" else ml_dtypes.iinfo
    return int(info(own_type(dtype)).bits)


def finite_limits(dtype: str) -> tuple[int, ...]:
    return arrays.codes_of_limits(ml_dtypes.finfo(own_type(dtype)))


def cast(source: str, target: str, codes: Array) -> Any:
    if not hasattr(ml_dtypes, source) and not hasattr(ml_dtypes, target):
        raise NotImplementedError("that cast is NumPy's")
    return arrays.as_type(codes, _any_type(source), _any_type(target))


def cast_view(
    source: str,
    target: str,
    memory: Array,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    start: int,
) -> Any:
    return cast(source, target, arrays.view_of(memory, shape, strides, start)).ravel()


def elementwise(operator: str, dtype: str, operands: Array) -> Any:
    return ufuncs.by_ufunc(operator, own_type(dtype), operands)
