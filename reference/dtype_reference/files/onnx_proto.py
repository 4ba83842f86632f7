"""The fields and types of onnx.proto, in release 1.24, that bear on a model's initialisers."""

from dtype_reference.files.protobuf import FIXED32, FIXED64, VARINT, Field

# ModelProto
IR_VERSION = Field(1, VARINT)
GRAPH = Field(7)
OPSET_IMPORT = Field(8)
METADATA_PROPS = Field(14)
# OperatorSetIdProto
OPSET_VERSION = Field(2, VARINT)
# StringStringEntryProto
KEY = Field(1)
VALUE = Field(2)
# GraphProto
GRAPH_NAME = Field(2)
INITIALIZER = Field(5)
OUTPUT = Field(12)
# ValueInfoProto, and the messages within it, from the outermost to the innermost.
OUTPUT_NAME = Field(1)
OUTPUT_TYPE = Field(2)
TENSOR_TYPE = Field(1)
ELEM_TYPE = Field(1, VARINT)
SHAPE = Field(2)
DIM = Field(1)
DIM_VALUE = Field(1, VARINT)
# TensorProto
DIMS = Field(1, VARINT, is_packable=True)
DATA_TYPE = Field(2, VARINT)
FLOAT_DATA = Field(4, FIXED32, is_packable=True)
INT32_DATA = Field(5, VARINT, is_packable=True)
INT64_DATA = Field(7, VARINT, is_packable=True)
NAME = Field(8)
RAW_DATA = Field(9)
DOUBLE_DATA = Field(10, FIXED64, is_packable=True)
UINT64_DATA = Field(11, VARINT, is_packable=True)
EXTERNAL_DATA = Field(13)
DATA_LOCATION = Field(14, VARINT)
EXTERNAL = 1

TYPED_FIELDS = FLOAT_DATA, INT32_DATA, INT64_DATA, DOUBLE_DATA, UINT64_DATA
TENSOR_FIELDS = DIMS, DATA_TYPE, NAME, RAW_DATA, EXTERNAL_DATA, DATA_LOCATION, *TYPED_FIELDS

TYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    16: "bfloat16",
    17: "float8_e4m3fn",
    18: "float8_e4m3fnuz",
    19: "float8_e5m2",
    20: "float8_e5m2fnuz",
    21: "uint4",
    22: "int4",
    23: "float4_e2m1fn",
    24: "float8_e8m0fnu",
    25: "uint2",
    26: "int2",
    27: "float6_e2m3fn",
    28: "float6_e3m2fn",
}
# The typed field of each dtype that does not use `int32_data`.
FIELD_OF = {
    "float32": FLOAT_DATA,
    "float64": DOUBLE_DATA,
    "int64": INT64_DATA,
    "uint32": UINT64_DATA,
    "uint64": UINT64_DATA,
}
# For these, an entry of `int32_data` is one byte of the stream, and not one element.
PACKED_IN_BYTES = "uint4", "int4", "float4_e2m1fn", "uint2", "int2"
# The version of the IR that brought each of the later types, and a pair that has all the others.
IR_VERSION_OF = {17: 9, 18: 9, 19: 9, 20: 9, 21: 10, 22: 10, 23: 11, 24: 12, 25: 13, 26: 13}
IR_VERSION_OF |= {27: 14, 28: 14}
USUAL_IR_VERSION, USUAL_OPSET = 7, 13
