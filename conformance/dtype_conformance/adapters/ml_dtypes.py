"""ml_dtypes: its own types, and the casts between those and NumPy's.

The size and the bytes of an array are NumPy's work, so they are not asked here.
"""

from typing import Any

import ml_dtypes

from dtype_conformance.adapters.arrays import NUMPY_TYPES, NumpyTypes
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import BUILT_IN, Array, lookup_any

require_release("ml_dtypes", ml_dtypes.__version__)

LIBRARY = f"ml_dtypes {ml_dtypes.__version__}"

_OWN_TYPES = {name: getattr(ml_dtypes, name) for name in BUILT_IN if hasattr(ml_dtypes, name)}
_own = NumpyTypes(_OWN_TYPES)
_all = NumpyTypes(_OWN_TYPES | NUMPY_TYPES)

element_bytes = _own.element_bytes


def element_bits(dtype: str) -> int:
    info = ml_dtypes.finfo if lookup_any(dtype).kind == "float" else ml_dtypes.iinfo
    return int(info(_own.dtype(dtype)).bits)


def finite_limits(dtype: str) -> tuple[int, int]:
    info = ml_dtypes.finfo(_own.dtype(dtype))
    least, greatest = (int(limit.view(f"u{limit.itemsize}")) for limit in (info.min, info.max))
    return least, greatest


def _require_own(source: str, target: str) -> None:
    if source not in _OWN_TYPES and target not in _OWN_TYPES:
        raise NotImplementedError("that cast is NumPy's")


def cast(source: str, target: str, codes: Array) -> Array:
    _require_own(source, target)
    return _all.cast(source, target, codes)


def cast_view(source: str, target: str, *view: Any) -> Array:
    _require_own(source, target)
    return _all.cast_view(source, target, *view)
