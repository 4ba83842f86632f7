"""What is easier seen than read: bits in their fields, and a number line."""

from itertools import groupby, zip_longest
from typing import NamedTuple

from dtype_reference.dtypes import lookup_any
from dtype_spec.calls import Call, Values
from dtype_spec.operations import OPERATIONS

_SHOWN_BYTES = 5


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


def fields(dtype: str) -> dict[str, int]:
    """The width of each field of a code, from the top bit down."""
    if (fmt := lookup_any(dtype).format) is None:
        return {dtype: lookup_any(dtype).bits}
    widths = {"sign": int(fmt.signed), "exponent": fmt.exponent_bits, "mantissa": fmt.mantissa_bits}
    return {name: width for name, width in widths.items() if width}


def code(dtype: str, codes: Values) -> Bits:
    width = lookup_any(dtype).bits
    rows = {label: f"{int(array[0]) % 2**width:0{width}b}" for label, array in codes.items()}
    spans = [Span(name, bits) for name, bits in fields(dtype).items()]
    return Bits(f"The {dtype} code, with its top bit first.", [], spans, rows)


def stream(dtype: str, call: Call, streams: dict[str, bytes]) -> Bits:
    """A few bytes from just before the first difference, with each element's bits together."""
    operation, args = OPERATIONS[call.op], call.args
    columns = list(zip_longest(*streams.values()))
    offset, width = args.get("offset", 0), lookup_any(dtype).bits
    differing = (index for index, column in enumerate(columns) if len(set(column)) > 1)
    focus = next(differing, (offset + args.get("index", 0) * width) // 8)
    start = max(min(focus - 1, len(columns) - _SHOWN_BYTES), 0)
    shown = range(start, min(start + _SHOWN_BYTES, len(columns)))
    rows = {
        label: "".join(f"{data[i]:08b}"[::-1] if i < len(data) else " " * 8 for i in shown)
        for label, data in streams.items()
    }
    count = operation.element_count(args)
    # In a caller's buffer, the bits around the elements are somebody else's data.
    outside = "outside" if offset or (operation.in_place and "shape" not in args) else "padding"
    elements = ((bit - offset) // width for bit in range(8 * shown.start, 8 * shown.stop))
    labels = (str(element) if 0 <= element < count else outside for element in elements)
    spans = [Span(label, len(list(bits)), label == outside) for label, bits in groupby(labels)]
    part = f", from byte {start} of {len(columns)}" if len(shown) < len(columns) else ""
    caption = f"The {dtype} stream{part}, with each byte's lowest bit first."
    return Bits(caption, [f"byte {index}" for index in shown], spans, rows)
