"""What is easier seen than read, worked out from an example's call. drawings.html draws it."""

import math
from itertools import groupby, zip_longest
from typing import NamedTuple

from dtype_conformance.examples import show_code
from dtype_conformance.report import Example
from dtype_conformance.reports.numbers import fields, neighbours
from dtype_spec.calls import Values
from dtype_spec.dtypes import WIDTHS
from dtype_spec.kinds import BYTES, CODES
from dtype_spec.operations import OPERATIONS

_SHOWN_BYTES = 5
_WRITTEN_OVER = {field.name for field in OPERATIONS["pack_into"].arguments}


class Span(NamedTuple):
    label: str
    bits: int
    is_padding: bool = False


class Bits(NamedTuple):
    caption: str
    bytes_: list[str]  # a heading for each byte of a stream
    spans: list[Span]
    rows: dict[str, str]  # a 0, a 1 or, past the end, a space for each bit

    @property
    def differing(self) -> list[bool]:
        compared = [bits for label, bits in self.rows.items() if label != "input"]
        return [len(set(column)) > 1 for column in zip(*compared, strict=True)]

    @property
    def owners(self) -> list[tuple[Span, bool]]:
        """The span of each bit, and whether the bit starts it."""
        return [(span, bit == 0) for span in self.spans for bit in range(span.bits)]


class NumberLine(NamedTuple):
    caption: str
    number: str
    position: float  # moved just enough to be seen apart from a neighbour or the midpoint
    ends: list[tuple[str, str]]  # each neighbour, and whether it is "expected" or "got"


def drawings(example: Example) -> tuple[NumberLine | None, list[Bits]]:
    data = dict(example.call or {})
    try:
        operation = OPERATIONS[str(data.pop("op"))]
        results = data.pop("expect"), data.pop("got")
        args = operation.load_args(data)
        right, got = (operation.load_result(result, args) for result in results)
        line = _number_line(args, right, got) if operation.name == "cast" else None
        bits = []
        for field in operation.results:
            if field.kind in (BYTES, CODES) and field.name in right:
                pair = {"expected": right[field.name], "got": got[field.name]}
                bits.append((_stream if field.kind is BYTES else _code)(args[field.of], args, pair))
        if operation.name in ("unpack", "bool_get"):
            bits.append(_stream(args["dtype"], args, {"input": args["data"]}))
    except (LookupError, ValueError):
        # It gave no answer, the call was too long to keep, or another release saved the report.
        return None, []
    return line, [drawing for drawing in bits if drawing.spans]


def _number_line(args: Values, right: Values, got: Values) -> NumberLine | None:
    source, target = args["source"], args["target"]
    code, wanted, given = (int(values["codes"][0]) for values in (args, right, got))
    given %= 2 ** WIDTHS[target]  # spare high bits do not count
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


def _code(dtype: str, args: Values, codes: Values) -> Bits:
    width = WIDTHS[dtype]
    rows = {label: f"{int(array[0]) % 2**width:0{width}b}" for label, array in codes.items()}
    spans = [Span(name, bits) for name, bits in fields(dtype).items()]
    return Bits(f"The {dtype} code, with its top bit first.", [], spans, rows)


def _stream(dtype: str, args: Values, streams: dict[str, bytes]) -> Bits:
    """A few bytes from just before the first difference, with each element's bits together."""
    columns = list(zip_longest(*streams.values()))
    offset, width = args.get("offset", 0), WIDTHS[dtype]
    differing = (index for index, column in enumerate(columns) if len(set(column)) > 1)
    focus = next(differing, (offset + args.get("index", 0) * width) // 8)
    start = max(min(focus - 1, len(columns) - _SHOWN_BYTES), 0)
    shown = range(start, min(start + _SHOWN_BYTES, len(columns)))
    rows = {
        label: "".join(f"{data[i]:08b}"[::-1] if i < len(data) else " " * 8 for i in shown)
        for label, data in streams.items()
    }
    if "shape" in args:
        count = math.prod(args["shape"])
    else:
        count = args["count"] if "count" in args else len(args["values"])
    # In a caller's buffer, the bits around the elements are somebody else's data.
    outside = "outside" if offset or args.keys() - {"offset"} == _WRITTEN_OVER else "padding"
    elements = ((bit - offset) // width for bit in range(8 * shown.start, 8 * shown.stop))
    labels = (str(element) if 0 <= element < count else outside for element in elements)
    spans = [Span(label, len(list(bits)), label == outside) for label, bits in groupby(labels)]
    part = f", from byte {start} of {len(columns)}" if len(shown) < len(columns) else ""
    caption = f"The {dtype} stream{part}, with each byte's lowest bit first."
    return Bits(caption, [f"byte {index}" for index in shown], spans, rows)
