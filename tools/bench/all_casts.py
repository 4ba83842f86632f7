"""An adapter with every cast among the types of NumPy and ml_dtypes, for any release to check."""

import ml_dtypes
import numpy as np
from numpy.typing import NDArray


def cast(source: str, target: str, codes: NDArray[np.generic]) -> NDArray[np.generic]:
    old, new = (np.dtype(getattr(ml_dtypes, name, name)) for name in (source, target))
    if not np.can_cast(old, new, "unsafe"):
        raise NotImplementedError
    with np.errstate(all="ignore"):
        return codes.view(old).astype(new)
