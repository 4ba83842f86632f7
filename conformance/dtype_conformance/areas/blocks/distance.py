"""How far a decoder's numbers are from the right ones."""

from dtype_conformance.areas.casts.distance import steps_between
from dtype_conformance.expectation import Observation
from dtype_reference.dtypes import Array, lookup


def steps_off(seen: Observation) -> Array | None:
    """In values of float32. Another scale changes a whole block, so an encoder has no measure."""
    right, got = seen.expectation.result.get("reals"), seen.answer.result.get("reals")
    if right is None or got is None or right.shape != got.shape:
        return None
    wrong = seen.expectation.wrong_items(seen.answer.result)["reals"]
    return steps_between(lookup("float32"), got[wrong].view("u4"), right[wrong].view("u4"))
