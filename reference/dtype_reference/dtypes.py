"""The dtypes, by name."""

import operator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtype_reference.formats import FORMATS

Array = NDArray[Any]


class DType(NamedTuple):
    kind: Literal["bool", "signed", "unsigned", "float"]
    bits: int


DTYPES = {
    "bool": DType("bool", 8),
    "bool1": DType("bool", 1),
    "sym_int32": DType("signed", 32),
    **{f"int{bits}": DType("signed", bits) for bits in range(1, 65)},
    **{f"uint{bits}": DType("unsigned", bits) for bits in range(1, 65)},
    **{f"sym{bits}": DType("signed", bits) for bits in range(1, 33)},
    **{f"asym{bits}": DType("unsigned", bits) for bits in range(1, 33)},
    **{name: DType("float", fmt.bits) for name, fmt in FORMATS.items()},
}


def lookup(name: str) -> DType:
    if not isinstance(name, str):
        raise ValueError(f"a dtype goes by its name, not by {name!r}")
    if name not in DTYPES:
        raise ValueError(f"unknown dtype {name!r}")
    return DTYPES[name]


def limits(dtype: DType) -> tuple[int, int]:
    """The least and the greatest value; of a float, the least and the greatest code."""
    if dtype.kind == "bool":
        return 0, 1
    if dtype.kind == "signed":
        return -(1 << dtype.bits - 1), (1 << dtype.bits - 1) - 1
    return 0, (1 << dtype.bits) - 1


def code_type(dtype: DType) -> np.dtype[Any]:
    """The smallest unsigned NumPy type that holds a code."""
    return np.min_scalar_type(1 << dtype.bits - 1)


def sign_extend(codes: Array, bits: int) -> Array:
    """Read unsigned codes as two's complement numbers of this width."""
    spare = 8 * codes.itemsize - bits
    return np.asarray((codes << codes.dtype.type(spare)).view(f"i{codes.itemsize}") >> spare)


def checked_codes(values: ArrayLike, dtype: DType) -> Array:
    """The values of a dtype that is not signed, as its codes, unless one does not fit."""
    return np.asarray(whole_numbers(values, *limits(dtype)), code_type(dtype))


def whole_number(number: int) -> int:
    """One integer of any type as a Python integer, which cannot wrap as NumPy's do."""
    try:
        return operator.index(number)
    except TypeError:
        raise ValueError(f"expected one integer, got {number!r}") from None


def whole_numbers(values: ArrayLike, low: int, high: int) -> Array:
    """The values as an integer array, unless one is fractional or outside [low, high]."""
    array = np.asarray(values)
    if not (_is_unsigned(array) or np.can_cast(array.dtype, np.int64)):
        # NumPy turns a list that mixes small integers with ones past 2^63 into floats.
        array = np.asarray(values, object)
        if not all(isinstance(value, int | np.integer) for value in array.flat):
            raise ValueError("expected integers; give a float as its bit pattern")
    # No range starts above zero, so unsigned values need only one pass.
    if array.size and (
        int(array.max()) > high or (not _is_unsigned(array) and int(array.min()) < low)
    ):
        raise ValueError(f"a value does not fit the range {low} to {high}")
    return array


def _is_unsigned(array: Array) -> bool:
    return np.can_cast(array.dtype, np.uint64)
