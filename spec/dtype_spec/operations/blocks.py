"""Block formats: MX, NVFP4 and NF4 as codes and scales, and ggml's types as bytes."""

from collections.abc import Mapping
from typing import Any

from dtype_reference.blocks.decoding import scales_shape
from dtype_reference.blocks.encoding import RECIPES
from dtype_reference.dtypes import block_of
from dtype_reference.quantization.per_axis import REAL_DTYPES
from dtype_spec.arrays import REAL, REALS, Codes, Reals
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.values import BYTES, DTYPE, SIZE, TEXT

TITLE = "blocks"


def _element(args: Mapping[str, Any]) -> str:
    return block_of(args.get("dtype", "")).element


def _scale(args: Mapping[str, Any]) -> str:
    return block_of(args.get("dtype", "")).scale


def _matrix_shape(args: Values) -> tuple[int, ...]:
    return tuple(args["codes" if "codes" in args else "reals"].shape)


def _scales_shape(args: Values) -> tuple[int, ...]:
    return scales_shape(block_of(args["dtype"]), _matrix_shape(args))


_MATRIX = "rows", "columns"
_dtype = Field("dtype", DTYPE)
_reals = Field("reals", Reals(shaped=True), axes=_MATRIX, shape=_matrix_shape)
_codes = Field("codes", Codes(shaped=True), of=_element, axes=_MATRIX, shape=_matrix_shape)
_scales = Field(
    "scales", Codes(shaped=True), of=_scale, axes=("rows", "blocks"), shape=_scales_shape
)
_tensor_scale = Field("tensor_scale", REAL)
_data = Field("data", BYTES, of="dtype")

_RECIPES = tuple(recipe for recipes in RECIPES.values() for recipe in recipes)
_recipe = Field("recipe", TEXT, default=_RECIPES[0], choices=_RECIPES)
_real_dtype = Field("real_dtype", TEXT, default="float32", choices=tuple(REAL_DTYPES))
# 0 leaves it to the encoder.
_given_scale = Field("tensor_scale", REAL, default=0.0)
# Which factor the tensor scale, or ggml's d, multiplies first in a product that is rounded twice.
_first = Field("first", TEXT, choices=("element", "scale"))
# The steps at which a decoder rounds. `areas/blocks/roundings.py` has the words for them.
_rounds = Field("rounds", TEXT)
_zeros = Field("zeros", TEXT, choices=("positive", "negative"))

ALL = [
    Operation(
        "block_decode",
        "The number that each code stands for, under its block's scale and the tensor's.",
        (_dtype, _codes, _scales, _tensor_scale),
        (_reals,),
        options=(_real_dtype,),
        variants=(_first, _rounds, _zeros),
    ),
    Operation(
        "block_encode",
        "A code for each number, a scale for each block of a row, and a scale for the tensor.",
        (_dtype, _reals),
        (_codes, _scales, _tensor_scale),
        options=(_recipe, _real_dtype, _given_scale),
        conventions=(_recipe,),
    ),
    Operation(
        "ggml_decode",
        "The `count` numbers that whole blocks stand for.",
        (_dtype, _data, Field("count", SIZE)),
        (Field("reals", REALS),),
        options=(_real_dtype,),
        variants=(_first, _rounds, _zeros),
    ),
    Operation("ggml_encode", "The blocks of each row in turn.", (_dtype, _reals), (_data,)),
]
