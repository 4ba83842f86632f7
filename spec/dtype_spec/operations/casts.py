"""Operations on codes: casts, and the arithmetic of a scalar type."""

from dtype_spec.arrays import CODES
from dtype_spec.calls import Field, Operation
from dtype_spec.values import CODE, DTYPE, TEXT

TITLE = "casts"


def _convention(name: str, *choices: str) -> Field:
    return Field(name, TEXT, default=choices[0], choices=choices)


CONVENTIONS = (
    _convention("rounding", "nearest-even", "nearest-away", "toward-zero", "up", "down", "chop"),
    _convention("overflow", "nonsaturate", "saturate", "saturate-finite"),
    _convention("subnormals", "keep", "flush", "flush-inputs", "flush-results"),
)

# The name of the profile under test, for a library that must be told which standard to follow.
PROFILE = Field("profile", TEXT, default="standard")

_operands = Field("operator", TEXT), Field("left", DTYPE), Field("right", DTYPE)
_dtype = Field("dtype", DTYPE)
_codes = Field("codes", CODES, of="dtype")

ALL = [
    Operation(
        "cast",
        "Each code of `source` as a code of `target`.",
        (Field("source", DTYPE), Field("target", DTYPE), Field("codes", CODES, of="source")),
        (Field("codes", CODES, of="target"),),
        options=(*CONVENTIONS, PROFILE),
        conventions=CONVENTIONS,
        elementwise=("codes",),
        converts=True,
    ),
    Operation(
        "result_type", "The dtype of `left operator right`.", _operands, (Field("dtype", DTYPE),)
    ),
    Operation(
        "binary_op",
        "`a operator b` for each pair of codes, as codes of `result`.",
        (
            *_operands,
            Field("result", DTYPE),
            Field("a", CODES, of="left"),
            Field("b", CODES, of="right"),
        ),
        (Field("codes", CODES, of="result"),),
        elementwise=("a", "b"),
    ),
    Operation("negate", "Each code, negated.", (_dtype, _codes), (_codes,), elementwise=("codes",)),
    Operation(
        "finite_limits",
        "The codes of the least and the greatest finite value.",
        (_dtype,),
        (Field("least", CODE), Field("greatest", CODE)),
    ),
]
