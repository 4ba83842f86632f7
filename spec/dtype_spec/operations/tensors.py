"""Quantisation along an axis, and in groups."""

from dtype_reference.quantization.per_axis import REAL_DTYPES, SCALE_DTYPES, parameter_shape
from dtype_spec.arrays import Integers, Reals
from dtype_spec.calls import ANY_RANK, Field, Operation, Values
from dtype_spec.values import DTYPE, INT, SIZE, TEXT

TITLE = "axes and groups"


def _tensor_shape(args: Values) -> tuple[int, ...]:
    return tuple(args["reals" if "reals" in args else "values"].shape)


def _parameter_shape(args: Values) -> tuple[int, ...]:
    return parameter_shape(_tensor_shape(args), args["axis"], args["block_size"])


_dtype = Field("dtype", DTYPE)
_reals = Field("reals", Reals(shaped=True), axes=ANY_RANK, shape=_tensor_shape)
_values = Field("values", Integers(shaped=True), axes=ANY_RANK, shape=_tensor_shape)
_parameters = (
    Field("scales", Reals(shaped=True), shape=_parameter_shape),
    Field("zero_points", Integers(shaped=True), shape=_parameter_shape),
    Field("axis", INT),
    Field("block_size", SIZE),
)
_real_dtype = Field("real_dtype", TEXT, default="float32", choices=tuple(REAL_DTYPES))
_scale_dtype = Field("scale_dtype", TEXT, default="real", choices=tuple(SCALE_DTYPES))

ALL = [
    Operation(
        "quantize_tensor",
        "The code of each number, with a scale and zero point for each index or group of an axis.",
        (_dtype, _reals, *_parameters),
        (_values,),
        options=(_real_dtype, _scale_dtype),
    ),
    Operation(
        "dequantize_tensor",
        "The number that each code stands for, rounded to `real_dtype`.",
        (_dtype, _values, *_parameters),
        (_reals,),
        options=(_real_dtype, _scale_dtype),
        # What is rounded to `real_dtype`: the exact product, or first the code less its zero point.
        variants=(Field("rounds", TEXT, choices=("product", "difference")),),
    ),
]
