"""Matrices of small codes, in the orders that kernels keep them in."""

from dtype_reference import nbytes
from dtype_reference.layouts.order import places
from dtype_reference.layouts.packing import layout_named
from dtype_spec.arrays import VALUES, Integers, Reals
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.layouts import LAYOUT, definition_of
from dtype_spec.values import BYTES, INTS

TITLE = "layouts"


def _packed_size(args: Values) -> tuple[int]:
    layout = layout_named(definition_of(args["layout"]))
    _, count = places(layout, args["values"].shape)
    return (nbytes(f"uint{layout.bits}", count),)


def _given_shape(args: Values) -> tuple[int, ...]:
    return tuple(args["shape"])


def _weights_shape(args: Values) -> tuple[int, ...]:
    return len(args["g_idx"]), args["scales"].shape[-1]


_layout = Field("layout", LAYOUT)
_data = Field("data", BYTES)

ALL = [
    Operation(
        "pack_layout",
        "The bytes of a matrix of unsigned codes, in a named layout.",
        (_layout, Field("values", Integers(shaped=True), axes=("rows", "columns"))),
        (_data._replace(shape=_packed_size),),
    ),
    Operation(
        "unpack_layout",
        "The matrix of unsigned codes that these bytes hold, in a named layout.",
        (_layout, _data, Field("shape", INTS)),
        (Field("values", Integers(shaped=True), shape=_given_shape),),
    ),
    Operation(
        "gptq_dequantize",
        "GPTQ's weights [inputs, outputs]. The zero points have this layout, and input k is in the "
        "group g_idx[k].",
        (
            _layout,
            _data,
            Field("zero_data", BYTES),
            Field("scales", Reals(shaped=True), axes=("groups", "outputs")),
            Field("g_idx", VALUES),
        ),
        (Field("reals", Reals(shaped=True), shape=_weights_shape),),
    ),
]
