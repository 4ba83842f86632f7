"""Say which known layout a wrong answer would be right for."""

import numpy as np

from dtype_conformance.display.words import some
from dtype_conformance.expectation import Expectation, right_answer
from dtype_reference.layouts.known import PACKED_LAYOUTS
from dtype_spec.calls import Answer, Call, Step, Values


def note(expectation: Expectation, got: Values) -> str:
    call, answer = expectation.step.call, Answer("result", got)
    fitting = []
    for name in PACKED_LAYOUTS:
        other = Call(call.op, call.args | {"layout": name})
        is_possible = right_answer(other).status == "result"
        if is_possible and not Expectation(Step(other)).wrong(answer).any():
            fitting.append(name)
    if fitting:
        return f"this answer is right for another layout: {some(fitting)}"
    [(name, right)] = expectation.result.items()
    if isinstance(right, bytes):
        return ""
    if got[name].shape != right.shape:
        return f"`{name}` has the shape {got[name].shape}, not {right.shape}"
    for index in map(tuple, np.argwhere(got[name] != right).tolist()):
        return f"element {list(index)} is {got[name][index]:.9g}, not {right[index]:.9g}"
    return ""
