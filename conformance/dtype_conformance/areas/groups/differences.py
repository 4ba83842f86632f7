"""Point at the first wrong number of a decoder, and say how far off its numbers are."""

import numpy as np

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.areas.groups.encoding import numbers_by_code
from dtype_conformance.expectation import Expectation, Observation
from dtype_reference import encode
from dtype_reference.dtypes import Array, lookup
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str | None:
    args, right = expectation.step.call.args, expectation.result.get("reals")
    if right is None:
        return None
    if got["reals"].shape != right.shape:
        return f"`reals` has the shape {got['reals'].shape}, not {right.shape}"
    wrong = expectation.wrong_items(got)["reals"]
    if not wrong.any():
        return ""
    index = row, column = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    height, width = args["group_shape"]
    scale, offset = (args[name][row // height, column // width] for name in ("scales", "offsets"))
    value = args["values"][index]
    number = numbers_by_code(args["dtype"])[value] if lookup(args["dtype"]).format else value
    return (
        f"element [{row}, {column}] is {got['reals'][index]:.9g}, "
        f"but {number:.9g} * {scale:.9g} + {offset:.9g} is {right[index]:.9g}"
    )


def steps_off(seen: Observation) -> Array | None:
    """In values of the real dtype. An encoder has no such measure."""
    right, got = seen.expectation.result.get("reals"), seen.answer.result.get("reals")
    if right is None or got is None or right.shape != got.shape:
        return None
    wrong = seen.expectation.wrong_items(seen.answer.result)["reals"]
    dtype = seen.step.call.args["real_dtype"]
    steps = steps_between(lookup(dtype), encode(dtype, got[wrong]), encode(dtype, right[wrong]))
    return np.maximum(steps, 1)
