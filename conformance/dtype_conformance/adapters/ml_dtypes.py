"""ml_dtypes: its own types, and the casts between those and NumPy's.

The size and the bytes of an array are NumPy's work, so they are not asked here.
"""

import ml_dtypes

from dtype_conformance.adapters.arrays import NUMPY_TYPES, NumpyTypes
from dtype_conformance.adapters.releases import require_release
from dtype_reference.dtypes import DTYPES, Array

require_release("ml_dtypes", ml_dtypes.__version__)

LIBRARY = f"ml_dtypes {ml_dtypes.__version__}"

_OWN_TYPES = {name: getattr(ml_dtypes, name) for name in DTYPES if hasattr(ml_dtypes, name)}
_own = NumpyTypes(_OWN_TYPES)
_all = NumpyTypes(_OWN_TYPES | NUMPY_TYPES)

element_bytes = _own.element_bytes


def element_bits(dtype: str) -> int:
    info = ml_dtypes.finfo if DTYPES[dtype].kind == "float" else ml_dtypes.iinfo
    return int(info(_own.dtype(dtype)).bits)


def finite_limits(dtype: str) -> tuple[int, int]:
    info = ml_dtypes.finfo(_own.dtype(dtype))
    least, greatest = (int(limit.view(f"u{limit.itemsize}")) for limit in (info.min, info.max))
    return least, greatest


def cast(source: str, target: str, codes: Array) -> Array:
    if source not in _OWN_TYPES and target not in _OWN_TYPES:
        raise NotImplementedError("that cast is NumPy's")
    return _all.cast(source, target, codes)
