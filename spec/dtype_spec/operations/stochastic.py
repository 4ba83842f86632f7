"""Casts that round at random, to one of the two neighbours."""

from dtype_reference.casts.stochastic import VARIANTS
from dtype_spec.arrays import CODES, VALUES
from dtype_spec.calls import Field, Operation
from dtype_spec.values import DTYPE, INT, TEXT

TITLE = "stochastic rounding"

# To tell one more random bit from its absence takes twice the draws.
MOST_MEASURED_BITS = 10

_cast = Field("source", DTYPE), Field("target", DTYPE), Field("codes", CODES, of="source")
_result = Field("codes", CODES, of="target")
_min_random_bits = Field(
    "min_random_bits", INT, default=1, choices=tuple(range(1, MOST_MEASURED_BITS + 1))
)

ALL = [
    Operation(
        "stochastic_cast",
        "Each code of `source` as one of its two neighbours in `target`, drawn at random.",
        _cast,
        (_result,),
        options=(_min_random_bits,),
        conventions=(_min_random_bits,),
        is_random=True,
    ),
    Operation(
        "stochastic_cast_from_bits",
        "The same, where `random` has for each code an unsigned number of `random_bits` bits.",
        (*_cast, Field("random", VALUES), Field("random_bits", INT)),
        (_result,),
        options=(Field("variant", TEXT, default="any", choices=("any", *VARIANTS)),),
    ),
]
