"""DLPack descriptors and capsules. docs/dlpack.md explains them."""

from functools import partial

from dtype_reference.dlpack import descriptors
from dtype_spec.arrays import CODES
from dtype_spec.calls import Field, Operation
from dtype_spec.values import BYTES, DTYPE, FLAG, INT, INTS, TEXT

TITLE = "DLPack"

MASK_ENCODINGS = tuple(descriptors.MASK_ENCODINGS)

_operation = partial(Operation, in_c=False)
_dtype = Field("dtype", DTYPE)
_descriptor = Field("code", INT), Field("bits", INT), Field("lanes", INT)
_shape = Field("shape", INTS)
_data = Field("data", BYTES)
_codes = Field("codes", CODES, of="dtype")
_version = Field("version", TEXT, choices=("legacy", "1.0", "1.4", "1.99", "2.0"))
_flags = Field("flags", INT, default=0)

ALL = [
    _operation("dlpack_descriptor", "The `DLDataType` of a dtype.", (_dtype,), _descriptor),
    _operation("dlpack_dtype", "The dtype of each lane of a `DLDataType`.", _descriptor, (_dtype,)),
    _operation(
        "dlpack_nbytes",
        "The bytes of a compact DLPack tensor.",
        (_dtype, _shape),
        (Field("bytes", INT),),
        options=(Field("lanes", INT, default=1), Field("padded", FLAG, default=False)),
    ),
    _operation(
        "dlpack_convert_mask",
        "`count` bools in another encoding: the length of that tensor, and its bytes.",
        (
            Field("source", TEXT, choices=MASK_ENCODINGS),
            Field("target", TEXT, choices=MASK_ENCODINGS),
            _data,
            Field("count", INT),
        ),
        (Field("length", INT), _data),
    ),
    _operation(
        "dlpack_import",
        "What a consumer reads from a capsule. Empty `strides` are NULL; `bits` 0 is the dtype's.",
        (_dtype, _version, _shape, Field("strides", INTS), _data),
        (_dtype, _shape, _codes),
        options=(
            Field("byte_offset", INT, default=0),
            Field("bits", INT, default=0),
            Field("lanes", INT, default=1),
            _flags,
            Field("has_deleter", FLAG, default=True),
        ),
    ),
    _operation(
        "dlpack_export",
        "What is in the capsule of a view of `memory` that starts at element `start`.",
        (
            _dtype,
            Field("version", TEXT, choices=("legacy", "1.4")),  # what the consumer asks for
            Field("memory", CODES, of="dtype"),
            _shape,
            Field("strides", INTS),
        ),
        (
            *_descriptor[:2],
            _shape,
            _codes,
            Field("versioned", FLAG),
            Field("flags", INT),  # of read-only and is-copied, those that the call asks for
            Field("lacks_strides", FLAG),  # NULL, in a version that forbids it
        ),
        options=(
            Field("start", INT, default=0),
            Field("read_only", FLAG, default=False),
            Field("copy", FLAG, default=False),
        ),
    ),
    _operation(
        "dlpack_write",
        "Whether writing to an imported tensor changes the producer's memory.",
        (_dtype, _version),
        (Field("changed", FLAG),),
        options=(_flags,),
    ),
    _operation(
        "dlpack_release",
        "Whether lent memory outlives its last user, and how often its deleter is then called.",
        (
            _dtype,
            _version,
            Field("route", TEXT, choices=("imported", "refused", "exported", "unconsumed")),
        ),
        (Field("outlives", FLAG), Field("deleter_calls", INT)),
    ),
    _operation(
        "dlpack_round_trip",
        "Whether it imports a tensor that it has itself exported.",
        (_dtype,),
        (Field("imports", FLAG),),
    ),
    _operation(
        "dlpack_versions",
        "The capsule that it asks a producer for, and the one that it gives when asked for 1.4.",
        (_dtype,),
        (Field("asks", TEXT), Field("gives", TEXT)),
    ),
]
