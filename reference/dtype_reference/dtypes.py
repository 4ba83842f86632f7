"""The one table of dtypes, and the values that each can hold."""

import operator
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtype_reference.formats.blocks import BLOCK_FORMATS, BlockFormat
from dtype_reference.formats.floats import Format
from dtype_reference.formats.ggml_numbers import code_bits
from dtype_reference.formats.ggml_structs import LATER_STRUCTS, STRUCTS, Struct, block_bytes

Array = NDArray[Any]


class DType(NamedTuple):
    name: str
    kind: Literal["bool", "signed", "unsigned", "float", "block"]
    bits: int  # of a block format, those of one element
    format: Format | None = None  # of a float
    quantization: Literal["symmetric", "asymmetric"] | None = None  # OnDeviceTraining's
    block: BlockFormat | None = None  # of MX, NVFP4 and NF4
    struct: Struct | None = None  # of ggml's types


_FLOATS = {
    "float64": Format(exponent_bits=11, mantissa_bits=52, bias=1023, specials="ieee"),
    "float32": Format(exponent_bits=8, mantissa_bits=23, bias=127, specials="ieee"),
    "float16": Format(exponent_bits=5, mantissa_bits=10, bias=15, specials="ieee"),
    "bfloat16": Format(exponent_bits=8, mantissa_bits=7, bias=127, specials="ieee"),
    "float8_e3m4": Format(exponent_bits=3, mantissa_bits=4, bias=3, specials="ieee"),
    "float8_e4m3": Format(exponent_bits=4, mantissa_bits=3, bias=7, specials="ieee"),
    "float8_e4m3fn": Format(exponent_bits=4, mantissa_bits=3, bias=7, specials="fn"),
    "float8_e4m3fnuz": Format(exponent_bits=4, mantissa_bits=3, bias=8, specials="fnuz"),
    "float8_e4m3b11fnuz": Format(exponent_bits=4, mantissa_bits=3, bias=11, specials="fnuz"),
    "float8_e5m2": Format(exponent_bits=5, mantissa_bits=2, bias=15, specials="ieee"),
    "float8_e5m2fnuz": Format(exponent_bits=5, mantissa_bits=2, bias=16, specials="fnuz"),
    "float8_e8m0fnu": Format(
        exponent_bits=8, mantissa_bits=0, bias=127, specials="fn", signed=False, has_zero=False
    ),
    "float6_e2m3fn": Format(exponent_bits=2, mantissa_bits=3, bias=1, specials="none"),
    "float6_e3m2fn": Format(exponent_bits=3, mantissa_bits=2, bias=3, specials="none"),
    "float4_e2m1fn": Format(exponent_bits=2, mantissa_bits=1, bias=1, specials="none"),
}
_ALL = [
    DType("bool", "bool", 8),
    DType("bool1", "bool", 1),
    DType("sym_int32", "signed", 32, quantization="symmetric"),
    *(DType(f"int{bits}", "signed", bits) for bits in range(1, 65)),
    *(DType(f"uint{bits}", "unsigned", bits) for bits in range(1, 65)),
    *(DType(f"sym{bits}", "signed", bits, quantization="symmetric") for bits in range(1, 33)),
    *(DType(f"asym{bits}", "unsigned", bits, quantization="asymmetric") for bits in range(1, 33)),
    *(DType(name, "float", fmt.bits, fmt) for name, fmt in _FLOATS.items()),
]
BUILT_IN = {dtype.name: dtype for dtype in _ALL}
_BLOCKS = {
    name: DType(name, "block", BUILT_IN[block.element].bits, block=block)
    for name, block in BLOCK_FORMATS.items()
}
_GGML = {
    # With a codebook, no bits are one element's own. It counts the whole bits of its share.
    name: DType(name, "block", 8 * block_bytes(struct) // struct.quants.length, struct=struct)
    if struct.quants.codebook
    else DType(name, "block", code_bits(struct.quants), struct=struct)
    for name, struct in STRUCTS.items()
}
BUILT_IN |= _BLOCKS | {name: dtype for name, dtype in _GGML.items() if name not in LATER_STRUCTS}
# The dtypes that came after release 0.2.0. A user may have taken one of their names before we did,
# and keeps it. So they are not `BUILT_IN`, but defined from the start, and may be defined again.
LATER = {name: _GGML[name] for name in LATER_STRUCTS}
# Those, and what `define_float` and `define_block` have defined.
DEFINED: dict[str, DType] = dict(LATER)
# The defined dtypes that names stand for. While a spec is in use, its own come first.
IN_SCOPE: ContextVar[Mapping[str, DType]] = ContextVar("dtypes", default=DEFINED)


def lookup(name: str) -> DType:
    """A dtype in which each code is a number on its own."""
    dtype = lookup_any(name)
    if dtype.kind == "block":
        raise ValueError(f"{name} is a block format, whose elements mean nothing without a scale")
    return dtype


def lookup_any(name: str) -> DType:
    if not isinstance(name, str):
        raise ValueError(f"a dtype goes by its name, not by {name!r}")
    dtype = BUILT_IN.get(name) or IN_SCOPE.get().get(name)
    if dtype is None:
        raise ValueError(f"unknown dtype {name!r}")
    return dtype


def format_of(dtype: DType) -> Format:
    if dtype.format is None:
        raise ValueError(f"{dtype.name} is not a float")
    return dtype.format


def block_of(name: str) -> BlockFormat:
    block = lookup_any(name).block
    if block is None:
        raise ValueError(f"{name} is not one of {', '.join(BLOCK_FORMATS)}")
    return block


def struct_of(name: str) -> Struct:
    struct = lookup_any(name).struct
    if struct is None:
        raise ValueError(f"{name} is not one of ggml's block types, such as ggml_q4_0")
    return struct


def limits(dtype: DType) -> tuple[int, int]:
    """The least and the greatest value; of a float, the least and the greatest code."""
    if dtype.kind == "bool":
        return 0, 1
    if dtype.kind == "signed":
        sign_bit = 1 << (dtype.bits - 1)
        return -sign_bit, sign_bit - 1
    return 0, (1 << dtype.bits) - 1


def code_type(dtype: DType) -> np.dtype[Any]:
    """The smallest unsigned NumPy type that holds a code."""
    top_bit = 1 << (dtype.bits - 1)
    return np.min_scalar_type(top_bit)


def sign_extend(codes: Array, bits: int) -> Array:
    """Read unsigned codes as two's complement numbers of this width."""
    spare_bits = 8 * codes.itemsize - bits
    at_the_top = codes << codes.dtype.type(spare_bits)
    return np.asarray(at_the_top.view(f"i{codes.itemsize}") >> spare_bits)


def whole_number(number: int) -> int:
    """One integer of any type as a Python integer, which cannot wrap as NumPy's do."""
    try:
        return operator.index(number)
    except TypeError:
        raise ValueError(f"expected one integer, got {number!r}") from None


def to_float32(numbers: ArrayLike) -> Array:
    """The nearest float32, held in a float64."""
    try:
        with np.errstate(all="ignore"):
            return np.asarray(numbers, np.float32).astype(np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"expected real numbers: {error}") from None


def checked_values(values: ArrayLike, dtype: DType) -> Array:
    """The values in the smallest NumPy type for the dtype, unless one is outside its `limits`."""
    array = _integers(values)
    low, high = limits(dtype)
    if array.size:
        too_low = array.dtype.kind != "u" and int(array.min()) < low
        if too_low or int(array.max()) > high:
            raise ValueError(f"a value does not fit the range {low} to {high}")
    unsigned = code_type(dtype)
    return np.asarray(array, f"i{unsigned.itemsize}" if dtype.kind == "signed" else unsigned)


def _integers(values: ArrayLike) -> Array:
    array = np.asarray(values)
    if array.dtype == np.float64:
        # NumPy turns a list that mixes small integers with ones past 2^63 into floats.
        array = np.asarray(values, object)
    integer_type = np.can_cast(array.dtype, np.int64) or np.can_cast(array.dtype, np.uint64)
    if not (integer_type or all(isinstance(value, int | np.integer) for value in array.flat)):
        raise ValueError("expected integers; give a float as its bit pattern")
    return array
