"""Point at the first wrong element of a view, and at the item of memory that it is."""

import numpy as np

from dtype_conformance.expectation import Expectation
from dtype_spec.arrays import show_code
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str:
    args, right = expectation.step.call.args, expectation.result["codes"]
    wrong = np.flatnonzero(expectation.wrong_items(got)["codes"])
    if got["codes"].shape != right.shape or not wrong.size:
        return ""
    index = [int(place) for place in np.unravel_index(wrong[0], args["shape"])]
    item = args["start"] + sum(i * stride for i, stride in zip(index, args["strides"], strict=True))
    given = show_code(args["source"], int(args["memory"][item]))
    theirs, ours = (show_code(args["target"], int(own[wrong[0]])) for own in (got["codes"], right))
    return f"element {index} is item {item} of the memory, {given}, and gets {theirs}, not {ours}"
