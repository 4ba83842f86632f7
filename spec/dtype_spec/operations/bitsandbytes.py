"""bitsandbytes' NF4 and fp4 tensors, as its checkpoints hold them."""

from dtype_reference.bitsandbytes import LEVELS
from dtype_reference.quantization.per_axis import REAL_DTYPES
from dtype_spec.arrays import REAL, REALS, Reals
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.values import BYTES, INTS, SIZE, TEXT

TITLE = "bitsandbytes"


def _given_shape(args: Values) -> tuple[int, ...]:
    return tuple(args["shape"])


def _byte_count(args: Values) -> tuple[int]:
    return ((args["reals"].size + 1) // 2,)


def _block_count(args: Values) -> tuple[int]:
    return (-(-args["reals"].size // max(args["block_size"], 1)),)


class _Scales(Reals):
    """C is told the count of each array of these under its own name."""

    c_length = "{}_count"


_SCALES = _Scales()
_quant_type = Field("quant_type", TEXT, choices=tuple(LEVELS))
_tensor = _quant_type, Field("data", BYTES), Field("shape", INTS)
_block_size = Field("block_size", SIZE)
_reals = Field("reals", Reals(shaped=True), shape=_given_shape)
_real_dtype = Field("real_dtype", TEXT, default="float32", choices=tuple(REAL_DTYPES))
_variants = (
    Field("zeros", TEXT, choices=("negative",)),  # of fp4's code 8
    # What is rounded to `real_dtype` before the product. With "nothing", that is rounded only once.
    Field("narrows", TEXT, choices=("nothing", "level", "scale", "both")),
)

ALL = [
    Operation(
        "bnb_dequantize",
        "Each code's level times the `absmax` of its block of the flattened tensor.",
        (*_tensor, Field("absmax", REALS), _block_size),
        (_reals,),
        options=(_real_dtype,),
        variants=_variants,
    ),
    Operation(
        "bnb_dequantize_nested",
        "The same, where a block's `absmax` is nested_table[its byte] * nested_absmax + offset.",
        (
            *_tensor,
            Field("absmax_codes", BYTES),
            _block_size,
            Field("nested_table", _SCALES),
            Field("nested_absmax", _SCALES),
            Field("offset", REAL),
        ),
        (_reals,),
        options=(_real_dtype,),
        # The block's scale is rounded to float32 once, or never.
        variants=(*_variants, Field("scale", TEXT, choices=("fused", "exact"))),
    ),
    Operation(
        "bnb_quantize",
        "The packed codes of a matrix, and an `absmax` for each block of the flattened matrix.",
        (_quant_type, Field("reals", Reals(shaped=True), axes=("rows", "columns")), _block_size),
        (Field("data", BYTES, shape=_byte_count), Field("absmax", REALS, shape=_block_count)),
    ),
]
