"""Quantisation. The dtype picks the scheme: OnDeviceTraining's for SYM and ASYM, or ONNX's."""

from dtype_spec.arrays import REAL, REALS, VALUES
from dtype_spec.calls import Field, Operation
from dtype_spec.values import BYTES, DTYPE, INT, SIZE

TITLE = "quantisation"

_dtype = Field("dtype", DTYPE)
_reals = Field("reals", REALS)
_values = Field("values", VALUES, of="dtype")
_parameters = Field("scale", REAL), Field("zero_point", INT)
# How many bits of a sym_int32 hold its value. 0 is the dtype's own width.
_value_bits = Field("value_bits", INT, default=0)

ALL = [
    Operation(
        "choose_quantization",
        "The scale and zero point for these numbers.",
        (_dtype, _reals),
        _parameters,
        options=(_value_bits,),
    ),
    Operation(
        "quantize",
        "The code of each number.",
        (_dtype, _reals, *_parameters),
        (_values,),
        options=(_value_bits,),
        elementwise=("reals",),
    ),
    Operation(
        "dequantize",
        "The number that each code stands for.",
        (_dtype, _values, *_parameters),
        (_reals,),
        elementwise=("values",),
    ),
    Operation(
        "requantize",
        "A quantised tensor converted to another quantised dtype.",
        (
            Field("source", DTYPE),
            Field("target", DTYPE),
            Field("values", VALUES, of="source"),
            *_parameters,
        ),
        (Field("values", VALUES, of="target"), *_parameters),
        options=(_value_bits,),
    ),
    Operation(
        "convert_tensor",
        "A packed tensor as one of another qtype, with its new scale and zero point.",
        (
            Field("source", DTYPE),
            Field("target", DTYPE),
            Field("data", BYTES, of="source"),
            Field("count", SIZE),
            *_parameters,
        ),
        (Field("data", BYTES, of="target"), *_parameters),
        options=(_value_bits,),
    ),
]
