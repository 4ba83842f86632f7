"""How far wrong codes, numbers and scales are from the right ones."""

import numpy as np

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.judging.expectation import Observation
from dtype_reference.dtypes import Array, lookup


def steps_off(seen: Observation) -> Array | None:
    """Over all the parts of the result: in codes, or in values of float32."""
    steps = []
    for name, value in seen.expectation.result.items():
        got, right = np.ravel(seen.answer.result[name]), np.ravel(value)
        if got.shape != right.shape or got.dtype != right.dtype:
            return None
        if seen.wrong.size > 1:
            got, right = got[seen.wrong], right[seen.wrong]
        dtype = lookup(right.dtype.name)
        steps.append(steps_between(dtype, *(x.view(f"u{x.itemsize}") for x in (got, right))))
    return np.concatenate(steps)
