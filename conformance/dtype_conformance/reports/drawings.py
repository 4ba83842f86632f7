"""What is easier seen than read, worked out from an example's call. drawings.html draws it."""

from dtype_conformance.area import area_of
from dtype_conformance.display.drawings import Bits, NumberLine, code, stream
from dtype_conformance.judging.result import Example
from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import CODES
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import BYTES


def drawings(example: Example) -> tuple[NumberLine | None, list[Bits]]:
    data = dict(example.call or {})
    try:
        operation = OPERATIONS[str(data.pop("op"))]
        results = data.pop("expect"), data.pop("got")
        args = operation.load_args(data)
        right, got = (operation.load_result(result, args) for result in results)
        call = Call(operation.name, args)
        drawn: list[NumberLine | Bits | None] = []
        for field in operation.results:
            dtype = field.dtype(args)
            if (
                field.type in (BYTES, CODES)
                and field.name in right
                and not lookup_any(dtype).struct
            ):
                pair = {"expected": right[field.name], "got": got[field.name]}
                drawn.append(
                    stream(dtype, call, pair) if field.type is BYTES else code(dtype, pair)
                )
        drawn.append(area_of(call.op).draw(call, right, got))
    except (LookupError, ValueError):
        # It gave no answer, the call was too long to keep, or another release saved the report.
        return None, []
    lines = [drawing for drawing in drawn if isinstance(drawing, NumberLine)]
    bits = [drawing for drawing in drawn if isinstance(drawing, Bits) and drawing.spans]
    return next(iter(lines), None), bits
