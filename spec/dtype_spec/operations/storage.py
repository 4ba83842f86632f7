"""Operations on sizes, the dense bit stream and packed tensors."""

from dtype_spec.arrays import REAL, VALUES
from dtype_spec.calls import Field, Operation
from dtype_spec.values import BYTES, DTYPE, FLAG, INT, INTS, SIZE, TEXT

TITLE = "storage"

_dtype = Field("dtype", DTYPE)
_count = Field("count", SIZE)
_shape = Field("shape", INTS)
_data = Field("data", BYTES, of="dtype")
_values = Field("values", VALUES, of="dtype")
_offset = Field("offset", SIZE, default=0)
_index = Field("index", SIZE)
_size = Field("bytes", SIZE)
_field = Field("start", INT), Field("end", INT)
_config = Field("scale", REAL), Field("zero_point", INT), Field("value_bits", INT)

ALL = [
    Operation("element_bits", "The width of one element.", (_dtype,), (Field("bits", SIZE),)),
    Operation("element_bytes", "The bytes of one element on its own.", (_dtype,), (_size,)),
    Operation("nbytes", "The bytes of `count` packed elements.", (_dtype, _count), (_size,)),
    Operation("tensor_nbytes", "The bytes of a packed tensor.", (_dtype, _shape), (_size,)),
    Operation("qtype_ordinal", "The ordinal of the qtype.", (_dtype,), (Field("ordinal", INT),)),
    Operation("pack", "The stream that holds `values`.", (_dtype, _values), (_data,)),
    Operation(
        "unpack",
        "`count` elements of a stream, from bit `offset` on.",
        (_dtype, _data, _count),
        (_values,),
        options=(_offset,),
    ),
    Operation(
        "pack_into",
        "`data` after `values` are written over it from bit `offset` on.",
        (_dtype, _data, _values),
        (_data,),
        options=(_offset,),
        in_place=True,
    ),
    Operation(
        "repack",
        "The codes of a stream at another width.",
        (Field("source", DTYPE), Field("target", DTYPE), Field("data", BYTES, of="source"), _count),
        (Field("data", BYTES, of="target"),),
    ),
    Operation("field_mask", "A byte with bits [start, end) set.", _field, (Field("mask", INT),)),
    Operation(
        "field_value",
        "The number in bits [start, end) of a byte.",
        (Field("byte", INT), *_field),
        (Field("value", INT),),
    ),
    Operation("new_tensor", "The bytes of a new tensor.", (_dtype, _shape), (_data,)),
    Operation(
        "bool_get",
        "The element at a flat index; with `transposed`, read through a transposed view.",
        (_dtype, _shape, _data, _index),
        (Field("value", FLAG),),
        options=(Field("transposed", FLAG, default=False),),
    ),
    Operation(
        "bool_set",
        "The tensor's bytes after one element is set.",
        (_dtype, _shape, _data, _index, Field("value", FLAG)),
        (_data,),
        in_place=True,
    ),
    Operation(
        "bool_fill",
        "The tensor's bytes after it is filled from `values`, which are 0 or 1.",
        (_dtype, _shape, _data, _values),
        (_data,),
        in_place=True,
    ),
    Operation(
        "copy_tensor",
        "Copy a tensor over one of dtype `onto`, overwrite the source, and return the copy.",
        (_dtype, _shape, _data, Field("onto", DTYPE)),
        (_dtype, _shape, _data),
    ),
    Operation(
        "copy_config",
        "Copy a tensor with this config, change the source's config, and return the copy's.",
        (_dtype, *_config),
        _config,
    ),
    Operation(
        "tensors_equal",
        "Whether two tensors of one dtype and shape hold the same codes.",
        (_dtype, _shape, _data, Field("other", BYTES, of="dtype")),
        (Field("equal", FLAG),),
    ),
    Operation(
        "print_tensor",
        "What printing the tensor shows, without a final newline.",
        (_dtype, _shape, _data),
        (Field("text", TEXT),),
    ),
]
