"""Say which known layout a wrong answer would be right for."""

import numpy as np

from dtype_conformance.display.words import some
from dtype_conformance.expectation import Expectation, right_answer
from dtype_reference.layouts.known import PACKED_LAYOUTS
from dtype_spec.calls import LARGE, Call, Values
from dtype_spec.values import is_identical


def note(expectation: Expectation, got: Values) -> str:
    call = expectation.step.call
    [(name, right)] = expectation.result.items()
    # To try each layout on a large matrix would take seconds, and that is cut down anyway.
    size = call.args["values"].size if call.op == "pack_layout" else right.size
    if size < LARGE and (fitting := [own for own in PACKED_LAYOUTS if _fits(own, call, got)]):
        return f"this answer is right for another layout: {some(fitting)}"
    if isinstance(right, bytes):
        return ""
    if got[name].shape != right.shape:
        return f"`{name}` has the shape {got[name].shape}, not {right.shape}"
    wrong = got[name] != right
    if not wrong.any():
        return ""
    index = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    return f"element {list(index)} is {got[name][index]:.9g}, not {right[index]:.9g}"


def _fits(layout: str, call: Call, got: Values) -> bool:
    other = right_answer(Call(call.op, call.args | {"layout": layout}))
    if other.status != "result":
        return False
    return all(is_identical(right, got[name]) for name, right in other.result.items())
