"""Write out the first wrong element of a product, so that it can be checked by hand."""

import numpy as np

from dtype_conformance.areas.integer_matmul.shrinking import zero_points
from dtype_conformance.expectation import Expectation, Observation
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

_MOST_TERMS = 4


def note(expectation: Expectation, got: Values) -> str:
    args = expectation.step.call.args
    [(name, right)] = expectation.result.items()
    if got[name].shape != right.shape:
        return f"`{name}` has the shape {got[name].shape}, not {right.shape}"
    wrong = expectation.wrong_items(got)[name]
    if not wrong.any() or "a" not in args:
        return ""
    row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
    text = f"element [{row}, {column}] is {got[name][row, column]}, but "
    total, working = _sum(args, row, column)
    if "scale" not in args:
        return text + working
    b_scale = args["b_scales"][column % args["b_scales"].size]
    factor = float(args["a_scale"]) * float(b_scale) / float(args["scale"])
    real = total * factor + args["zero_point"]
    return f"{text}{working}, and {total} * {factor:.9g} + {args['zero_point']} is {real:.9g}"


def _sum(args: Values, row: int, column: int) -> tuple[int, str]:
    a, a_words = _less_its_zero_point(args, "a", row)
    b, b_words = _less_its_zero_point(args, "b", column)
    total, places = int(a @ b), np.flatnonzero(a * b)
    if not places.size:
        return 0, "each of its products is 0"
    if places.size > _MOST_TERMS:
        return total, f"its {a.size:,} products add up to {total}"
    terms = [
        f"{a_words.format(args['a'][row, k])} * {b_words.format(args['b'][column, k])}"
        for k in places
    ]
    where = "" if places.size == a.size else f" (at k = {', '.join(map(str, places))})"
    return total, f"{' + '.join(terms)}{where} is {total}"


def _less_its_zero_point(args: Values, name: str, row: int) -> tuple[Array, str]:
    """A row, and how to write one of its codes."""
    zeros = zero_points(args, name)
    zero = int(zeros[row % len(zeros), 0])
    words = f"({{}} {'-' if zero > 0 else '+'} {abs(zero)})" if zero else "{}"
    return args[name][row] - zero, words


def steps_off(seen: Observation) -> Array | None:
    """In codes. A sum is not rounded, so no wrong one is a matter of rounding."""
    right, got = seen.expectation.result.get("values"), seen.answer.result.get("values")
    if right is None or got is None or got.shape != right.shape:
        return None
    wrong = seen.expectation.wrong_items(seen.answer.result)["values"]
    return np.asarray(np.abs(got[wrong].astype(np.float64) - right[wrong]))
