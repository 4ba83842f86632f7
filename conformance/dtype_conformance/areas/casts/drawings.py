"""A wrong cast on a number line."""

from dtype_conformance.areas.casts.numbers import neighbours
from dtype_conformance.display.drawings import NumberLine
from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import show_code
from dtype_spec.calls import Call, Values


def draw(call: Call, right: Values, got: Values) -> NumberLine | None:
    op, args = call
    if op != "cast":
        return None
    source, target = args["source"], args["target"]
    code, wanted, given = (int(values["codes"][0]) for values in (args, right, got))
    given %= 2 ** lookup_any(target).bits  # spare high bits do not count
    around = neighbours(source, target, code)
    if around is None or {wanted, given} != {around.below, around.above}:
        return None
    offset = around.position - 1 / 2
    side = (2 * around.position > 1) - (2 * around.position < 1)
    return NumberLine(
        f"The input is {around.words}.",
        show_code(source, code),
        0.5 + side * min(max(abs(offset), 0.04), 0.46),
        [(show_code(target, end), "expected" if end == wanted else "got") for end in around[:2]],
    )
