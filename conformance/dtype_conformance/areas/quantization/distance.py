"""How far wrong codes, numbers and scales are from the right ones."""

import numpy as np

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.expectation import Observation
from dtype_reference import unpack
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Values


def steps_off(seen: Observation) -> Array | None:
    """Over all the parts of the result: in codes, or in values of float32."""
    steps = []
    for name, value in seen.expectation.result.items():
        if isinstance(value, bytes):
            steps.append(_steps_in_stream(seen.step.call.args, seen.answer.result[name], value))
            continue
        got, right = np.ravel(seen.answer.result[name]), np.ravel(value)
        if got.shape != right.shape or got.dtype != right.dtype:
            return None
        if seen.wrong.size > 1:
            got, right = got[seen.wrong], right[seen.wrong]
        dtype = lookup(right.dtype.name)
        steps.append(steps_between(dtype, *(x.view(f"u{x.itemsize}") for x in (got, right))))
    return np.concatenate(steps)


def _steps_in_stream(args: Values, got: bytes, right: bytes) -> Array:
    """Bytes that differ in their length, or in their padding alone, are no matter of rounding."""
    if len(got) != len(right):
        return np.array([np.inf])
    codes = (unpack(args["target"], data, args["count"]) for data in (got, right))
    steps = steps_between(lookup(args["target"]), *codes)
    return steps if steps.any() or got == right else np.array([np.inf])
