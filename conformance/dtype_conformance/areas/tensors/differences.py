"""Point at the first wrong element of a tensor, with its own scale and zero point."""

import numpy as np

from dtype_conformance.expectation import Expectation
from dtype_spec.calls import Values


def note(expectation: Expectation, got: Values) -> str:
    args = expectation.step.call.args
    [(name, right)] = expectation.result.items()
    if got[name].shape != right.shape:
        return f"`{name}` has the shape {got[name].shape}, not {right.shape}"
    wrong = expectation.wrong_items(got)[name]
    if not wrong.any():
        return ""
    index = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    own = [index[args["axis"]]]
    if args["block_size"]:
        own = list(index)
        own[args["axis"]] //= args["block_size"]
    given = args["reals" if name == "values" else "values"][index]
    scale, zero_point = (args[part][tuple(own)] for part in ("scales", "zero_points"))
    return (
        f"element {list(index)} is {given:.9g}, with scale {scale:.9g} and zero point "
        f"{zero_point}, and gets {got[name][index]:.9g}, not {right[index]:.9g}"
    )
