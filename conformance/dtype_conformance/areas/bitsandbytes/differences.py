"""Point at the first wrong number of a tensor, with its code and its block."""

import numpy as np

from dtype_conformance.expectation import Expectation
from dtype_reference.bitsandbytes import unpacked
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str | None:
    if "reals" not in expectation.result:
        return None
    args, right = expectation.step.call.args, expectation.result["reals"]
    if got["reals"].shape != right.shape:
        return f"`reals` has the shape {got['reals'].shape}, not {right.shape}"
    wrong = expectation.wrong_items(got)["reals"]
    if not wrong.any():
        return ""
    place = int(wrong.argmax())
    index = tuple(map(int, np.unravel_index(place, right.shape)))
    code = unpacked(args["data"], right.size)[place]
    return (
        f"element {list(index)} has the code {code} and is in block {place // args['block_size']}, "
        f"and gets {got['reals'][index]:.9g}, not {right[index]:.9g}"
    )
