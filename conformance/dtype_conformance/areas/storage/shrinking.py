"""Each half of a long call. They meet at a whole tile, which is also the start of a byte."""

from collections.abc import Iterator

from dtype_conformance.planning.shapes import TILE
from dtype_reference import element_bits
from dtype_reference.storage.sizes import whole_bytes
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import BYTES


def smaller(call: Call) -> Iterator[Call]:
    operation = OPERATIONS[call.op]
    if not any(field.is_array for field in operation.arguments):
        return
    count = operation.element_count(call.args)
    middle = count // 2 // TILE * TILE
    for elements in (range(middle), range(middle, count)) if middle else ():
        if call.args.get("index", elements.start) in elements:
            yield _part(call, elements, is_last=elements.stop == count)


def _part(call: Call, elements: range, is_last: bool) -> Call:
    """The last part keeps any bytes that follow the elements."""
    args = dict(call.args)
    for field in OPERATIONS[call.op].arguments:
        if field.type is BYTES:
            bits = element_bits(field.dtype(args))
            end = None if is_last else whole_bytes(args.get("offset", 0) + elements.stop * bits)
            args[field.name] = args[field.name][elements.start * bits // 8 : end]
    if "values" in args:
        args["values"] = args["values"][elements.start : elements.stop]
    if "count" in args:
        args["count"] = len(elements)
    if "index" in args:
        args["index"] -= elements.start
    if "shape" in args:
        columns = args["shape"][-1]
        rows, rest = divmod(len(elements), columns)
        args["shape"] = (len(elements),) if rest else (rows, columns)
    return Call(call.op, args)
