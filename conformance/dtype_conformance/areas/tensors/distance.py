"""How far wrong codes and numbers are from the right ones."""

import numpy as np

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.expectation import Observation
from dtype_reference import encode
from dtype_reference.dtypes import Array, lookup


def steps_off(seen: Observation) -> Array | None:
    """In codes, or in values of the tensor's real dtype."""
    args = seen.step.call.args
    [(name, right)] = seen.expectation.result.items()
    got = seen.answer.result[name]
    if got.shape != right.shape:
        return None
    wrong = seen.expectation.wrong_items(seen.answer.result)[name]
    got, right = got[wrong], right[wrong]
    if name == "reals":
        dtype = args["real_dtype"]
        return np.maximum(steps_between(lookup(dtype), encode(dtype, got), encode(dtype, right)), 1)
    if lookup(args["dtype"]).kind == "float":
        return steps_between(lookup(args["dtype"]), got, right)
    return np.asarray(np.abs(got.astype(np.float64) - right))
