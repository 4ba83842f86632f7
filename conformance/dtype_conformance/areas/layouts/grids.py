"""Families of matrices: of whole tiles, and with padding."""

import math
from collections.abc import Iterator

import numpy as np

from dtype_conformance.area import Families
from dtype_conformance.areas.layouts import gptq, matrices
from dtype_conformance.areas.layouts.matrices import Shape, layout_of
from dtype_conformance.planning import shapes
from dtype_conformance.planning.grids import step
from dtype_reference.dtypes import Array
from dtype_reference.layouts.known import PackedLayout
from dtype_reference.layouts.order import loops_of
from dtype_spec.calls import Pool, Step, Values
from dtype_spec.model import GridPoint

# As int64 in hex, this many codes would fill one reply of the protocol.
_CODES_IN_A_REPLY = 2**22
# A layer is gathered from this many bands of rows.
_BANDS = 5


def _shapes_of(point: GridPoint) -> list[Shape]:
    """Padding is dirty where it is read. Where it is written, the layout must say what it holds."""
    layout, is_packing = layout_of(point), point.grid.op == "pack_layout"
    most = _CODES_IN_A_REPLY if is_packing else _CODES_IN_A_REPLY - 1
    if point.grid.family != "padded":
        return _whole_shapes(layout, point.shape, most)
    if is_packing and layout.padding is None:
        return []
    rows, columns = matrices.tile(layout)
    short = [(3, 3), (rows, columns + 1), (rows + 1, columns), (rows + 2, 2 * columns + 1)]
    wanted = shapes.matrices(point.shape) if point.shape else short
    if point.shape == "thin":  # padding can make such a matrix a hundred times as large
        wanted = [shape for shape in wanted if matrices.padded_count(layout, shape) <= most]
    return [shape for shape in wanted if matrices.has_padding(layout, shape)]


def _whole_shapes(layout: PackedLayout, shape: str, most: int) -> list[Shape]:
    """Those that have at most `most` codes, since a user's tiles may be large."""
    # Only several tiles on both axes show the order of the tiles.
    if shape:
        down = 2 if shape == "aligned" else 1
        wanted = shapes.matrices(shape, matrices.whole_shape(layout, down, 1))
    else:
        several = (3, 5) if math.prod(matrices.whole_shape(layout, 3, 5)) <= most else (2, 2)
        wanted = [matrices.whole_shape(layout, *each) for each in ((1, 1), (1, 2), (2, 1), several)]
    return [each for each in wanted if math.prod(each) <= most]


def has_inputs(point: GridPoint) -> bool:
    """Some layouts never pad, and some have tiles that are too large for a shape."""
    return point.grid.op == "gptq_dequantize" or bool(_shapes_of(point))


def of_shape(point: GridPoint, shape: Shape, label: str = "") -> Step:
    return _of_values(point, matrices.codes(layout_of(point), shape, label))


def _of_values(point: GridPoint, values: Array) -> Step:
    if point.grid.family == "wrapping":
        values = matrices.with_wrapping_codes(layout_of(point), values)
        return step(point, values=values)._replace(refusal="allowed")
    return step(point, **matrices.arguments(point.grid.op, layout_of(point), values))


def _short(point: GridPoint) -> Iterator[Step]:
    return (of_shape(point, shape) for shape in _shapes_of(point))


def in_shape(point: GridPoint) -> Iterator[Step]:
    if point.grid.op == "gptq_dequantize":
        yield from gptq.kernel_layers(point)
        return
    layout = layout_of(point)
    for place, (rows, columns) in enumerate(_shapes_of(point)):
        label = f"{point.shape} {place}"
        height = _band_height(layout, columns)
        if height and rows % height == 0 and rows > _BANDS * height:
            pool = matrices.many_codes(layout, (_BANDS * height, columns), label)
            bands = shapes.order(label, _BANDS, rows // height)
            yield _of_bands(_of_values(point, pool), bands, (rows, columns))
        else:
            yield _of_values(point, matrices.many_codes(layout, (rows, columns), label))


def _band_height(layout: PackedLayout, columns: int) -> int | None:
    """So many rows are whole bytes that follow one another, if the layout keeps rows together."""
    outermost = loops_of(layout)[0]
    height = math.lcm(8, matrices.tile(layout)[0])
    if outermost.axis == "column" or outermost.modulus or outermost.is_backward:
        return None
    return None if matrices.has_padding(layout, (height, columns)) else height


def _of_bands(pool: Step, bands: Array, shape: Shape) -> Step:
    def gather(parts: Values) -> Values:
        if "values" in parts:
            return {"values": parts["values"].reshape(_BANDS, -1)[bands].reshape(shape)}
        data = np.frombuffer(parts["data"], np.uint8)
        return {"data": data.reshape(_BANDS, -1)[bands].tobytes()}

    args = pool.call.args
    large = gather(args)
    if "shape" in args:
        large["shape"] = shape
    call = pool.call._replace(args=args | large)
    return pool._replace(call=call, pool=Pool(args, large, gather))


def blank_calls(point: GridPoint) -> Iterator[Values]:
    """Only before a large shape. They have real codes, as some libraries cannot pack a constant."""
    if point.shape not in shapes.LARGE_SHAPES:
        return
    for rows, columns in (32, 128), (256, 512):
        if point.grid.op == "gptq_dequantize":
            yield gptq.layer(point, columns, rows, "")
            continue
        layout = layout_of(point)
        height, width = matrices.whole_shape(layout, 1, 1)
        shape = matrices.whole_shape(layout, -(-rows // height), -(-columns // width))
        yield matrices.arguments(point.grid.op, layout, matrices.many_codes(layout, shape, ""))


FAMILIES: Families = {
    **{
        (op, name): _short
        for op in ("pack_layout", "unpack_layout")
        for name in ("whole", "padded")
    },
    ("pack_layout", "wrapping"): _short,
    **gptq.FAMILIES,
}
