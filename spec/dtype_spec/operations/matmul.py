"""Products of matrices whose result is a float. Activations are [M, K], and weights [N, K]."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from dtype_reference import nbytes
from dtype_reference.dtypes import block_of, lookup_any
from dtype_reference.quantization.per_axis import REAL_DTYPES
from dtype_spec.arrays import REAL, Codes, Integers, Reals
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.values import BYTES, DTYPE, INT, SIZE, TEXT

TITLE = "matmul"


def _element(name: str, args: Mapping[str, Any]) -> str:
    dtype = lookup_any(args.get(name, ""))
    return dtype.block.element if dtype.block else dtype.name


def _scale(args: Mapping[str, Any]) -> str:
    return block_of(args.get("dtype", "")).scale


def result_shape(args: Values) -> tuple[int, int]:
    rows, columns = args["reals" if "reals" in args else "a"].shape
    if "data" in args:
        return rows, len(args["data"]) // max(nbytes(args["dtype"], columns), 1)
    return rows, len(next(args[name] for name in ("values", "codes", "b") if name in args))


_ACTIVATIONS, _WEIGHTS, _GROUPS = ("rows", "columns"), ("outputs", "columns"), ("outputs", "groups")
_dtype = Field("dtype", DTYPE)
_reals = Field("reals", Reals(shaped=True), axes=_ACTIVATIONS)
_product = Field("product", Reals(shaped=True), shape=result_shape)
_real_dtype = Field("real_dtype", TEXT, default="float32", choices=tuple(REAL_DTYPES))

# A kernel is never told these. They are measured, and a profile may say what they must be.
ACTIVATIONS = "kept", "float16", "bfloat16", "int8-symmetric", "int8-minmax"
_measured = partial(Field, takes_one=True)
_accumulator = (
    _measured("accumulator_bits", INT, default=0, choices=tuple(range(26))),
    _measured("accumulator_rounding", TEXT, default="any", choices=("any", "nearest", "chopped")),
)
_activations = _measured("activations", TEXT, default="any", choices=("any", *ACTIVATIONS))
_choices = _activations, *_accumulator
_variants = (Field("zeros", TEXT, choices=("negative",)),)

ALL = [
    Operation(
        "quantized_matmul",
        "Activations times weights that have a scale and a zero point for each group of a row.",
        (
            _dtype,
            _reals,
            Field("values", Integers(shaped=True), axes=_WEIGHTS),
            Field("scales", Reals(shaped=True), axes=_GROUPS),
            Field("zero_points", Integers(shaped=True), axes=_GROUPS),
            Field("block_size", SIZE),
        ),
        (_product,),
        options=(_real_dtype,),
        conventions=_choices,
        variants=_variants,
    ),
    Operation(
        "block_matmul",
        "Activations times weights in a block format.",
        (
            _dtype,
            _reals,
            Field("codes", Codes(shaped=True), of=partial(_element, "dtype"), axes=_WEIGHTS),
            Field("scales", Codes(shaped=True), of=_scale, axes=_GROUPS),
            Field("tensor_scale", REAL),
        ),
        (_product,),
        options=(_real_dtype,),
        conventions=_choices,
        variants=_variants,
    ),
    Operation(
        "ggml_matmul",
        "Activations times weights in ggml's blocks.",
        (_dtype, _reals, Field("data", BYTES, of="dtype")),
        (_product,),
        conventions=_choices,
        variants=_variants,
    ),
    Operation(
        "float_matmul",
        "The product of two matrices of floats, with a scale for each row or each block.",
        (
            Field("left", DTYPE),
            Field("right", DTYPE),
            Field("a", Codes(shaped=True), of=partial(_element, "left"), axes=_ACTIVATIONS),
            Field("b", Codes(shaped=True), of=partial(_element, "right"), axes=_WEIGHTS),
            Field("a_scales", Reals(shaped=True), axes=("rows", "groups")),
            Field("b_scales", Reals(shaped=True), axes=_GROUPS),
        ),
        (_product,),
        options=(_real_dtype,),
        conventions=_accumulator,
        variants=_variants,
    ),
]
