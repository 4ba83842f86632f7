"""Matrix products of integers, and the requantising of their sums."""

from dtype_reference.integer_matmuls.rescaling import RECIPES
from dtype_spec.arrays import REAL, REALS, VALUES, Integers
from dtype_spec.calls import Field, Operation, Values
from dtype_spec.values import DTYPE, INT, TEXT

TITLE = "integer matmul"


def _product_shape(args: Values) -> tuple[int, int]:
    return len(args["a"]), len(args["b"])


_MATRIX = Integers(shaped=True)
_operands = (
    Field("left", DTYPE),
    Field("right", DTYPE),
    Field("a", _MATRIX, axes=("m", "k")),
    Field("b", _MATRIX, axes=("n", "k")),
)
_b_zero_points = Field("b_zero_points", VALUES, axes=("b_count",))
_zero_point = Field("zero_point", INT)
_requantization = Field("requantization", TEXT, default="any", choices=("any", *RECIPES))
# Under "any", the least or the greatest code that a right recipe can give.
_edge = Field("edge", TEXT, choices=("least", "greatest"))

ALL = [
    Operation(
        "integer_matmul",
        "The int32 product of `a` and the transpose of `b`, each less its zero points.",
        (*_operands, Field("a_zero_points", VALUES, axes=("a_count",)), _b_zero_points),
        (Field("sums", _MATRIX, shape=_product_shape),),
    ),
    Operation(
        "requantized_matmul",
        "The product of two quantised matrices, as codes of `left` under `scale` and `zero_point`.",
        (
            *_operands,
            Field("a_zero_point", INT),
            _b_zero_points,
            Field("a_scale", REAL),
            Field("b_scales", REALS, axes=("b_count",)),
            Field("scale", REAL),
            _zero_point,
        ),
        (Field("values", _MATRIX, shape=_product_shape),),
        options=(_requantization,),
        conventions=(_requantization,),
        variants=(_edge,),
    ),
    Operation(
        "rescale",
        "Each int32 times `multiplier` / 2^`shift`, as a code of `target` with this zero point.",
        (
            Field("target", DTYPE),
            Field("sums", VALUES),
            Field("multiplier", INT),
            Field("shift", INT),
            _zero_point,
        ),
        (Field("values", VALUES),),
        options=(_requantization,),
        conventions=(_requantization,),
        variants=(_edge,),
        elementwise=("sums",),
    ),
]
